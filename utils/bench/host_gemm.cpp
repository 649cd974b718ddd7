// Times one compiled GEMM against oneDNN, interleaved. host_gemm.py runs it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <dnnl.hpp>

#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace {

struct Shape {
  int64_t g, m, n, k;
  bool transA, transB;
};

/// Floats that start on a page, and are NaN until they are written.
class Buffer {
public:
  explicit Buffer(int64_t count)
      : size(count),
        memory(static_cast<float *>(std::aligned_alloc(
                   page, (size * sizeof(float) / page + 1) * page)),
               std::free) {
    if (!memory)
      throw std::bad_alloc();
    std::ranges::fill(values(), NAN);
  }
  float *data() const { return memory.get(); }
  std::span<float> values() const { return {data(), size}; }

private:
  static constexpr size_t page = 4096;
  size_t size;
  std::unique_ptr<float, decltype(&std::free)> memory;
};

using Kernel = void (*)(const float *, const float *, float *, void *);
using Call = std::function<void()>;

} // namespace

static Kernel loadKernel(const char *path, const char *symbol) {
  void *library = dlopen(path, RTLD_NOW);
  void *address = library ? dlsym(library, symbol) : nullptr;
  if (!address)
    throw std::runtime_error(dlerror());
  return reinterpret_cast<Kernel>(address);
}

static void stayOnThisCore() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(sched_getcpu(), &cores);
  if (sched_setaffinity(0, sizeof(cores), &cores) != 0)
    throw std::runtime_error("cannot stay on one core");
}

static dnnl::memory wrap(const dnnl::engine &engine, const Buffer &buffer,
                         int64_t batch, int64_t rows, int64_t columns,
                         bool transposed) {
  using Tag = dnnl::memory::format_tag;
  constexpr auto f32 = dnnl::memory::data_type::f32;
  dnnl::memory::desc layout =
      batch == 1 ? dnnl::memory::desc({rows, columns}, f32,
                                      transposed ? Tag::ba : Tag::ab)
                 : dnnl::memory::desc({batch, rows, columns}, f32,
                                      transposed ? Tag::acb : Tag::abc);
  return {layout, engine, buffer.data()};
}

/// Makes everything that oneDNN needs, so that the call only executes.
static Call makePeer(const Shape &s, const Buffer &a, const Buffer &b,
                     const Buffer &c, std::string &kernelName) {
  dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  dnnl::memory source = wrap(engine, a, s.g, s.m, s.k, s.transA);
  dnnl::memory weights = wrap(engine, b, s.g, s.k, s.n, s.transB);
  dnnl::memory result = wrap(engine, c, s.g, s.m, s.n, false);
  dnnl::matmul::primitive_desc descriptor(
      engine, source.get_desc(), weights.get_desc(), result.get_desc());
  kernelName = descriptor.impl_info_str();
  dnnl::matmul matmul(descriptor);
  std::unordered_map<int, dnnl::memory> arguments = {
      {DNNL_ARG_SRC, source},
      {DNNL_ARG_WEIGHTS, weights},
      {DNNL_ARG_DST, result}};
  return [engine, stream, matmul, arguments]() mutable {
    matmul.execute(stream, arguments);
    stream.wait();
  };
}

/// With inputs in [-1, 1], the order of the sums moves a result by far less.
static void checkAgreement(const Buffer &ours, const Buffer &peer, int64_t k) {
  auto isClose = [k](float x, float y) { return std::abs(x - y) <= 1e-6 * k; };
  if (!std::ranges::equal(ours.values(), peer.values(), isClose))
    throw std::runtime_error("the kernel's output differs from oneDNN's");
}

static double microsecondsPerCall(const Call &call, int64_t calls) {
  auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < calls; ++i)
    call();
  std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / double(calls);
}

static double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

/// The median time of each call. They take turns at going first.
static std::array<double, 2> race(const std::array<Call, 2> &calls,
                                  double seconds) {
  constexpr double sampleMicroseconds = 2000;
  constexpr size_t leastRounds = 15;
  double slower = std::max(microsecondsPerCall(calls[0], 3),
                           microsecondsPerCall(calls[1], 3));
  auto repeats = int64_t(sampleMicroseconds / slower) + 1;
  auto end =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  std::array<std::vector<double>, 2> samples;
  for (size_t round = 0;
       round < leastRounds || std::chrono::steady_clock::now() < end; ++round)
    for (size_t side : {round % 2, 1 - round % 2})
      samples[side].push_back(microsecondsPerCall(calls[side], repeats));
  return {median(samples[0]), median(samples[1])};
}

static void compare(Kernel kernel, int64_t workspaceBytes, const Shape &s,
                    double seconds) {
  Buffer a(s.g * s.m * s.k), b(s.g * s.k * s.n);
  Buffer ourResult(s.g * s.m * s.n), peerResult(s.g * s.m * s.n);
  Buffer workspace(workspaceBytes / int64_t(sizeof(float)) + 1);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (const Buffer *input : {&a, &b})
    std::ranges::generate(input->values(), [&] { return uniform(random); });

  std::string peerKernel;
  Call peer = makePeer(s, a, b, peerResult, peerKernel);
  Call ours = [&] {
    kernel(a.data(), b.data(), ourResult.data(), workspace.data());
  };
  ours();
  peer();
  checkAgreement(ourResult, peerResult, s.k);

  auto [ourTime, peerTime] = race({ours, peer}, seconds);
  const dnnl::version_t *version = dnnl::version();
  std::printf(R"({"wavetune_us": %g, "onednn_us": %g, "onednn_kernel": "%s", )"
              R"("onednn_version": "%d.%d.%d"})"
              "\n",
              ourTime, peerTime, peerKernel.c_str(), version->major,
              version->minor, version->patch);
}

int main(int argc, char **argv) {
  if (argc != 11) {
    std::fputs(
        "usage: host_gemm LIBRARY SYMBOL WORKSPACE_BYTES G M N K TRANS_A "
        "TRANS_B SECONDS\n",
        stderr);
    return 2;
  }
  auto number = [&](int i) { return int64_t(std::stoll(argv[i])); };
  auto flag = [&](int i) { return std::string_view(argv[i]) == "true"; };
  try {
    stayOnThisCore();
    compare(loadKernel(argv[1], argv[2]), number(3),
            {number(4), number(5), number(6), number(7), flag(8), flag(9)},
            std::stod(argv[10]));
  } catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s: %s\n", argv[2], error.what());
    return 1;
  }
  return 0;
}
