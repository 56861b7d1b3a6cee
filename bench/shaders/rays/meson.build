ray_shaders = []
foreach name : [
  'list.rgen',
  'marbles.rgen',
  'distance.rmiss',
  'sky.rmiss',
  'distance.rchit',
  'floor.rchit',
  'marble.rchit',
  'shadowed.rchit',
  'leaf.rahit',
  'sphere.rint',
]
  ray_shaders += 'rays' / name
endforeach
