// Qt Quick 3D: 120 shapes with physically based materials, three lights, a shadow map and multisampling.
import QtQuick
import QtQuick3D

Window {
    id: window
    width: 1280
    height: 720
    visible: true

    readonly property int untimedFrames: 10
    property int frames: 0
    property double start: 0
    property bool finished: false

    onFrameSwapped: {
        if (finished) return;
        if (++frames === untimedFrames) start = Date.now();
        if (start === 0 || Date.now() - start < 2000) return;
        console.log("RESULT rate=" + (frames - untimedFrames) * 1000 / (Date.now() - start));
        finished = true;
        frames = 0;
        view.grabToImage(picture => Qt.exit(picture.saveToFile("picture.ppm") ? 0 : 1));
    }

    View3D {
        id: view
        anchors.fill: parent
        environment: SceneEnvironment {
            backgroundMode: SceneEnvironment.Color
            clearColor: "steelblue"
            antialiasingMode: SceneEnvironment.MSAA
        }
        PerspectiveCamera { y: 500; z: 900; eulerRotation.x: -32 }
        DirectionalLight { eulerRotation: "-50, 30, 0"; castsShadow: true; shadowFactor: 80 }
        PointLight { position: "-400, 300, 200"; color: "orange"; brightness: 5 }
        PointLight { position: "400, 300, -200"; color: "cyan"; brightness: 5 }
        Model {
            source: "#Rectangle"
            eulerRotation.x: -90
            scale: "25, 25, 1"
            materials: PrincipledMaterial { baseColor: "gray"; roughness: 0.8 }
        }
        Node {
            eulerRotation.y: window.frames
            Repeater3D {
                model: 120
                Model {
                    required property int index
                    source: ["#Sphere", "#Cube", "#Cylinder", "#Cone"][index % 4]
                    position: Qt.vector3d(index % 12 * 120 - 660, 40, Math.floor(index / 12) * 120 - 540)
                    scale: "0.7, 0.7, 0.7"
                    materials: PrincipledMaterial {
                        baseColor: Qt.hsva(index / 120, 0.7, 0.9, 1)
                        metalness: index % 3 / 2
                        roughness: 0.2 + index % 5 / 8
                    }
                }
            }
        }
    }
}
