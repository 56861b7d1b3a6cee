// How the driver behaves inside another program's process. These tests run without the validation layer, which has
// threads and memory of its own, and each that could harm its process runs in a new one.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <future>
#include <mutex>
#include <thread>

#include "gradient.hpp"

namespace api {
namespace {

/// Returns once the shader runs.
void startEndlessShader(Device& device) {
  const Buffer flags = makeBuffer(device, 8);
  const Set set = makeSet(device, {storage(flags)});
  const Spirv endless = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(binding = 0) coherent buffer Flags { uint started; uint stop; };
    void main() { do atomicExchange(started, 1); while (atomicAdd(stop, 0) == 0); })");
  const Pipeline pipeline = makePipeline(device, ComputeInfo{makeModule(device, endless), {set}});
  submit(device.queue, {.commands = record(device, device.commandPool, [&](Commands& commands) {
                          commands.bind(pipeline, {set});
                          vkCmdDispatch(commands, 64, 1, 1);
                        })});
  while (*static_cast<volatile uint32_t*>(flags.mapped) == 0) std::this_thread::yield();
}

size_t countEntries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator());
}

size_t heapInUse() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

size_t countThreads() { return countEntries("/proc/self/task"); }

size_t countThreadsOn(const cpu_set_t& cpus) {
  const std::filesystem::directory_iterator threads("/proc/self/task");
  return std::count_if(begin(threads), end(threads), [&](const auto& thread) {
    cpu_set_t allowed;
    return sched_getaffinity(std::stoi(thread.path().filename()), sizeof allowed, &allowed) == 0 &&
           CPU_EQUAL(&allowed, &cpus);
  });
}

/// Runs `body` on a thread with a stack as small as musl's, which is then the default for new threads too.
template <typename Body>
auto onSmallStack(const Body& body) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 << 10);
  pthread_setattr_default_np(&small);
  return std::async(std::launch::async, body).get();
}

TEST(Guest, TheHostsRoundingAndTrapsAreNeitherFeltNorChanged) {
  expectCleanExit([] {
    const std::vector<uint32_t> expected = loadDrawAndUnload();
    constexpr int kTraps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(kTraps);
    const int traps = fegetexcept();
    return loadDrawAndUnload() == expected && fegetround() == FE_UPWARD && fegetexcept() == traps;
  });
}

TEST(Guest, SignalsGoToTheApplicationsThreads) {
  expectCleanExit([] {
    drawGradient(immortalDevice());
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    kill(getpid(), SIGUSR1);  // Ends the process if one of the driver's threads takes it.
    int received = 0;
    return sigwait(&signals, &received) == 0;
  });
}

TEST(Guest, SignalHandlersAndTheCallersMaskStayAsTheyWere) {
  const auto describe = [] {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    std::vector<std::pair<sighandler_t, int>> signals;
    for (int number = 1; number <= SIGSYS; ++number) {
      struct sigaction action {};
      sigaction(number, nullptr, &action);
      signals.emplace_back(action.sa_handler, sigismember(&mask, number));
    }
    return signals;
  };
  expectCleanExit([&] {
    const auto before = describe();
    drawGradient(immortalDevice());
    return describe() == before;
  });
}

TEST(Guest, ExitIsCleanWhileAQueueIsBlocked) {
  expectCleanExit([] {
    Device& device = immortalDevice();
    submit(device.queue, {.wait = {makeSemaphore(device, VK_SEMAPHORE_TYPE_TIMELINE), 1}});
    return true;
  });
}

TEST(Guest, ExitIsCleanWhileShadersRun) {
  expectCleanExit([] {
    startEndlessShader(immortalDevice());
    return true;
  });
}

TEST(Guest, ExitIsCleanWhileKernelsCompile) {
  expectCleanExit([] {
    // This runs after the driver's static destructors, and gives the queue time to run into what they destroyed.
    std::atexit([] { usleep(50'000); });
    Device& device = immortalDevice();
    drawGradient(device);
    const Image target = makeImage(device, {.width = kGradientSide, .height = kGradientSide});
    std::vector<Pipeline> pipelines(200);
    for (Pipeline& pipeline : pipelines) pipeline = makeGradientPipeline(device);
    submit(device.queue, {.commands = record(device, device.commandPool, [&](Commands& commands) {
                            for (const Pipeline& pipeline : pipelines) recordGradient(commands, pipeline, target);
                          })});
    return true;
  });
}

TEST(Guest, AnExitHandlerCanStillDrawAndTearDown) {
  expectCleanExit([] {
    static std::unique_ptr<Instance> instance;
    static std::unique_ptr<Device> device;
    static std::vector<uint32_t> expected;
    std::atexit([] {
      if (drawGradient(*device) != expected) _exit(2);
      device.reset();
      instance.reset();
    });
    instance = std::make_unique<Instance>();
    device = std::make_unique<Device>(*instance);
    expected = drawGradient(*device);
    return true;
  });
}

TEST(Guest, ADeviceWithAHungShaderCanBeDestroyed) {
  expectCleanExit([] {
    startEndlessShader(immortalDevice());
    vkDestroyDevice(immortalDevice(), nullptr);
    return true;
  });
}

TEST(Guest, AForkedChildMakesItsOwnDevice) {
  expectCleanExit([] {
    const std::vector<uint32_t> expected = drawGradient(immortalDevice());
    // The parent's threads may be spinning, or asleep.
    for (const useconds_t pause : {0, 50, 200, 20'000}) {
      drawGradient(immortalDevice());
      usleep(pause);
      const pid_t child = fork();
      if (child == 0) {
        alarm(120);
        return loadDrawAndUnload() == expected;
      }
      int status = 0;
      if (waitpid(child, &status, 0) != child || status != 0) return false;
    }
    return true;
  });
}

TEST(Guest, NoMemoryIsWritableAndExecutable) {
  const Instance instance;
  Device device(instance);
  const Image target = makeImage(device, {.width = kGradientSide, .height = kGradientSide});
  const Pipeline pipeline = makeGradientPipeline(device);
  run(device, [&](Commands& commands) { recordGradient(commands, pipeline, target); });
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) EXPECT_EQ(line.find(" rwx"), std::string::npos) << line;
}

/// As a strict SELinux policy does: from now on this process cannot make its own pages executable.
bool refuseExecutableMemory() {
  std::array<sock_filter, 6> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
                                    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
                                    BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{rules.size(), rules.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TEST(Guest, TheInterpreterTakesOverWhereExecutableMemoryIsRefused) {
  if (prctl(PR_GET_SECCOMP) < 0) GTEST_SKIP() << "there is no seccomp here";
  expectCleanExit([] {
    const std::vector<uint32_t> expected = loadDrawAndUnload();
    return refuseExecutableMemory() && loadDrawAndUnload() == expected;
  });
}

TEST(Guest, ThreadsStayInTheCpuSet) {
  expectCleanExit([] {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(sched_getcpu(), &only);
    sched_setaffinity(0, sizeof only, &only);
    const size_t outside = countThreads() - countThreadsOn(only);  // An emulator has threads of its own.
    drawGradient(immortalDevice());
    return countThreads() - countThreadsOn(only) == outside;
  });
}

TEST(Guest, ThreadsDoNotFollowAPinnedSubmitter) {
  expectCleanExit([] {
    cpu_set_t all;
    sched_getaffinity(0, sizeof all, &all);
    setenv("PUMICE_THREADS", "2", 1);
    Device& device = immortalDevice();
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(sched_getcpu(), &only);
    sched_setaffinity(0, sizeof only, &only);
    drawGradient(device);
    return countThreadsOn(all) >= 2;
  });
}

TEST(Guest, SmallDefaultStacksAreEnough) {
  expectCleanExit([] {
    const std::vector<uint32_t> expected = loadDrawAndUnload();
    return onSmallStack(loadDrawAndUnload) == expected;
  });
}

TEST(Guest, TheDeepestShadersCompileFromASmallStack) {
  const auto times = [](int count,
                        const std::function<std::string(const std::string& i, const std::string& next)>& text) {
    std::string all;
    for (int i = 0; i < count; ++i) all += text(std::to_string(i), std::to_string(i + 1));
    return all;
  };
  const std::vector<std::string> sources{
      "void main() {" + times(1000, [](auto i, auto) { return "if (x > " + i + ") { x = x * x; "; }) +
          std::string(1000, '}') + "}",
      "void main() { switch (x) {" + times(2000, [](auto i, auto) { return "case " + i + ": x *= x;"; }) + "} }",
      "void f0() { ++x; }" + times(1000, [](auto i, auto next) { return "void f" + next + "() { f" + i + "(); }"; }) +
          "void main() { f1000(); }",
      "layout(constant_id = 0) const int c0 = 1;" +
          times(1000, [](auto i, auto next) { return "const int c" + next + " = c" + i + " + 1;"; }) +
          "void main() { x = c1000; }",
      "struct S0 { int m; };" +
          times(250, [](auto i, auto next) { return "struct S" + next + " { S" + i + " m; };"; }) +
          "shared S250 a; shared S250 b; void main() { a = b; barrier(); b = a; }",
      "void main() { int y = x;" + times(10000, [](auto i, auto) { return "y = y * y + " + i + ";"; }) + "x = y; }"};
  expectCleanExit([&] {
    Device& device = immortalDevice();
    const Set set = makeSet(device, {storage(makeBuffer(device, 4))});
    for (const std::string& source : sources) {
      const Spirv code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, "layout(binding = 0) buffer B { int x; };" + source);
      onSmallStack([&] {
        const Pipeline pipeline = makePipeline(device, ComputeInfo{makeModule(device, code), {set}});
        run(device, [&](Commands& commands) {
          commands.bind(pipeline, {set});
          vkCmdDispatch(commands, 1, 1, 1);
        });
      });
    }
    return true;
  });
}

TEST(Guest, ARealGpuComesFirstAndListingDevicesStartsNothing) {
  expectCleanExit([] {
    const std::string pumice = std::getenv("VK_ICD_FILENAMES");
    const size_t threads = countThreads();
    for (const std::string& drivers : {pumice + ":" + MOCK_GPU, MOCK_GPU + (":" + pumice)}) {
      for (const char* name : {"VK_ICD_FILENAMES", "VK_DRIVER_FILES"}) setenv(name, drivers.c_str(), 1);
      const Instance instance;
      uint32_t count = 0;
      vkEnumeratePhysicalDevices(instance.handle, &count, nullptr);
      if (count != 2 || instance.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) return false;
      if (countThreads() != threads) return false;
    }
    return true;
  });
}

TEST(Guest, AnIdleDeviceGoesToSleep) {
  const Instance instance;
  Device device(instance);
  drawGradient(device);
  const auto isQuietForAWhile = [] {
    const std::clock_t start = std::clock();
    usleep(50'000);
    return std::clock() - start < CLOCKS_PER_SEC / 2000;
  };
  int tries = 100;
  while (tries > 0 && !isQuietForAWhile()) --tries;
  EXPECT_GT(tries, 0);
}

// GUEST_ROUNDS asks for a longer run.
TEST(Guest, RoundsOfLoadDrawAndUnloadLeakNothing) {
  const char* asked = std::getenv("GUEST_ROUNDS");
  const int rounds = asked ? std::stoi(asked) : 20;
  for (int round = 0; round < 5; ++round) loadDrawAndUnload();
  const size_t heap = heapInUse();
  const size_t files = countEntries("/proc/self/fd");
  const size_t threads = countThreads();
  for (int round = 0; round < rounds; ++round) loadDrawAndUnload();
  {
    const Instance instance;
    Device device(instance);
    for (int round = 0; round < 10 * rounds; ++round) drawGradient(device);
  }
  EXPECT_LE(heapInUse(), heap + (128 << 10));
  EXPECT_EQ(countEntries("/proc/self/fd"), files);
  // A thread that has been joined may be listed for a moment longer.
  for (int tries = 0; tries < 1000 && countThreads() > threads; ++tries) usleep(1000);
  EXPECT_LE(countThreads(), threads);
}

TEST(Guest, PipelinesWithEverNewStencilStatesLeaveNothingBehind) {
  const Instance instance;
  Device device(instance);
  const Image depth = makeImage(device, {.format = VK_FORMAT_D32_SFLOAT_S8_UINT});
  VkShaderModule vertex = makeModule(device, compileGlsl(VK_SHADER_STAGE_VERTEX_BIT, kFullScreenVertexShader));
  const auto drawWithStates = [&](uint32_t first, uint32_t end) {
    for (uint32_t number = first; number < end; ++number) {
      const Device::Scope scope(device);
      const auto op = [&](uint32_t shift) { return static_cast<VkStencilOp>(number >> shift & 7); };
      const auto edit = [&](GraphicsState& state) {
        state.rendering.stencilAttachmentFormat = depth.format;
        state.depthStencil.stencilTestEnable = VK_TRUE;
        state.depthStencil.front = state.depthStencil.back = {op(0), op(3), op(6), VK_COMPARE_OP_LESS, 255, 255, 1};
      };
      const Pipeline pipeline =
          makePipeline(device, GraphicsInfo{.vertex = vertex, .colors = {}, .depth = depth.format, .edit = edit});
      run(device, [&](Commands& commands) {
        commands.beginPass({.depth = {&depth}});
        commands.bind(pipeline);
        vkCmdDraw(commands, 3, 1, 0, 0);
        commands.endPass();
      });
    }
  };
  drawWithStates(0, 128);
  const size_t before = heapInUse();
  drawWithStates(128, 512);
  EXPECT_LE(heapInUse(), before + (24 << 10));
}

// A process may have some 65,000 mappings, and neighbouring ones merge only until one between them is freed.
TEST(Guest, KernelsShareTheirMappings) {
  const Instance instance;
  Device device(instance);
  const Set set = makeSet(device, {storage(makeBuffer(device, 4))});
  VkShaderModule shader = makeModule(device, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(constant_id = 0) const uint kValue = 0;
    layout(binding = 0) buffer B { uint value; };
    void main() { value = kValue; })"));
  const auto countMappings = [] {
    std::ifstream maps("/proc/self/maps");
    return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  };
  const Pipeline model = makePipeline(device, ComputeInfo{shader, {set}});
  const auto before = countMappings();
  std::vector<Pipeline> pipelines(2000, model);
  for (uint32_t value = 0; value < pipelines.size(); ++value) {
    const VkSpecializationMapEntry entry{0, 0, sizeof value};
    const VkSpecializationInfo constants{1, &entry, sizeof value, &value};
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, shader, "main", &constants},
                                           .layout = model.layout};
    ASSERT_EQ(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipelines[value].handle),
              VK_SUCCESS);
    run(device, [&](Commands& commands) {
      commands.bind(pipelines[value], {set});
      vkCmdDispatch(commands, 1, 1, 1);
    });
  }
  for (size_t i = 0; i < pipelines.size(); i += 2) vkDestroyPipeline(device, pipelines[i].handle, nullptr);
  EXPECT_LT(countMappings(), before + pipelines.size() / 10);
  for (size_t i = 1; i < pipelines.size(); i += 2) vkDestroyPipeline(device, pipelines[i].handle, nullptr);
}

TEST(Guest, EightThreadsDrawOnDevicesOfTheirOwn) {
  const std::vector<uint32_t> expected = loadDrawAndUnload();
  const Instance instance;
  std::array<std::jthread, 8> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      Device device(instance);
      for (int round = 0; round < 4; ++round) EXPECT_EQ(drawGradient(device), expected);
    });
  }
}

TEST(Guest, EightThreadsCompileRecordAndSubmitOnOneDevice) {
  const Instance instance;
  Device device(instance);
  const Spirv code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(constant_id = 0) const uint kWeight = 0;
    layout(binding = 0) buffer Sum { uint sum; };
    void main() { atomicAdd(sum, kWeight); })");
  const Buffer sum = makeBuffer(device, 4);
  const Set set = makeSet(device, {storage(sum)});
  VkShaderModule shader = makeModule(device, code);
  VkPipelineLayout layout = makePipeline(device, ComputeInfo{shader, {set}}).layout;
  std::mutex queueMutex;
  const auto work = [&](uint32_t weight, VkCommandPool pool, VkFence fence) {
    const VkSpecializationMapEntry entry{0, 0, sizeof weight};
    const VkSpecializationInfo constants{1, &entry, sizeof weight, &weight};
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           nullptr,
                                           0,
                                           {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                            VK_SHADER_STAGE_COMPUTE_BIT, shader, "main", &constants},
                                           layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), "vkCreateComputePipelines");
    VkCommandBuffer recorded = record(device, pool, [&](Commands& commands) {
      commands.bind({pipeline, layout, VK_PIPELINE_BIND_POINT_COMPUTE}, {set});
      vkCmdDispatch(commands, 100, 1, 1);
    });
    {
      const std::lock_guard lock(queueMutex);
      submit(device.queue, {.commands = recorded, .fence = fence});
    }
    EXPECT_EQ(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX), VK_SUCCESS);
    vkDestroyPipeline(device, pipeline, nullptr);
  };
  std::vector<std::jthread> threads;
  for (uint32_t weight = 1; weight <= 8; ++weight) {
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    threads.emplace_back(work, weight, device.create(vkCreateCommandPool, vkDestroyCommandPool, pool),
                         makeFence(device));
  }
  threads.clear();
  EXPECT_EQ(sum.as<uint32_t>()[0], 3600U);
}

}  // namespace
}  // namespace api
