// Times one compiled GEMM against oneDNN and MKL. host_gemm.py runs it.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <dnnl.hpp>
#include <mkl.h>

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace {

struct Shape {
  int64_t g, m, n, k;
  bool transA, transB;

  int64_t lda() const { return transA ? m : k; }
  int64_t ldb() const { return transB ? k : n; }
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
struct Call {
  std::string name;
  std::function<void()> run;
};

} // namespace

static Kernel loadKernel(const char *path, const char *symbol) {
  void *library = dlopen(path, RTLD_NOW);
  void *address = library ? dlsym(library, symbol) : nullptr;
  if (!address)
    throw std::runtime_error(dlerror());
  return reinterpret_cast<Kernel>(address);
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
static Call makeMatmul(const Shape &s, const Buffer &a, const Buffer &b,
                       const Buffer &c) {
  dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  dnnl::memory source = wrap(engine, a, s.g, s.m, s.k, s.transA);
  dnnl::memory weights = wrap(engine, b, s.g, s.k, s.n, s.transB);
  dnnl::memory result = wrap(engine, c, s.g, s.m, s.n, false);
  dnnl::matmul::primitive_desc descriptor(
      engine, source.get_desc(), weights.get_desc(), result.get_desc());
  dnnl::matmul matmul(descriptor);
  std::unordered_map<int, dnnl::memory> arguments = {
      {DNNL_ARG_SRC, source},
      {DNNL_ARG_WEIGHTS, weights},
      {DNNL_ARG_DST, result}};
  return {descriptor.impl_info_str(),
          [engine, stream, matmul, arguments]() mutable {
            matmul.execute(stream, arguments);
            stream.wait();
          }};
}

/// A call that runs `multiply` on each matrix of the batch.
template <typename Multiply>
static Call overBatch(const char *name, const Shape &s, const Buffer &a,
                      const Buffer &b, const Buffer &c, Multiply multiply) {
  return {name, [&, multiply] {
            for (int64_t i = 0; i < s.g; ++i)
              multiply(a.data() + i * s.m * s.k, b.data() + i * s.k * s.n,
                       c.data() + i * s.m * s.n);
          }};
}

static std::vector<Call> oneDnnCalls(const Shape &s, const Buffer &a,
                                     const Buffer &b, const Buffer &c) {
  auto sgemm = [&s](const float *a, const float *b, float *c) {
    dnnl::sgemm(s.transA ? 'T' : 'N', s.transB ? 'T' : 'N', s.m, s.n, s.k, 1, a,
                s.lda(), b, s.ldb(), 0, c, s.n);
  };
  return {makeMatmul(s, a, b, c), overBatch("sgemm", s, a, b, c, sgemm)};
}

static std::vector<Call> mklCalls(const Shape &s, const Buffer &a,
                                  const Buffer &b, const Buffer &c) {
  auto flagOf = [](bool trans) { return trans ? CblasTrans : CblasNoTrans; };
  auto sgemm = [&s, flagOf](const float *a, const float *b, float *c) {
    cblas_sgemm(CblasRowMajor, flagOf(s.transA), flagOf(s.transB), s.m, s.n,
                s.k, 1, a, s.lda(), b, s.ldb(), 0, c, s.n);
  };
  auto sgemv = [&s, flagOf](const float *a, const float *b, float *c) {
    cblas_sgemv(CblasRowMajor, flagOf(!s.transB), s.transB ? s.n : s.k, s.ldb(),
                1, b, s.ldb(), a, 1, 0, c, 1);
  };
  auto batch = [&, flagOf] {
    cblas_sgemm_batch_strided(CblasRowMajor, flagOf(s.transA), flagOf(s.transB),
                              s.m, s.n, s.k, 1, a.data(), s.lda(), s.m * s.k,
                              b.data(), s.ldb(), s.k * s.n, 0, c.data(), s.n,
                              s.m * s.n, s.g);
  };
  std::vector<Call> calls = {overBatch("sgemm", s, a, b, c, sgemm)};
  if (s.m == 1)
    calls.push_back(overBatch("sgemv", s, a, b, c, sgemv));
  if (s.g > 1)
    calls.push_back({"sgemm_batch_strided", batch});
  return calls;
}

/// With inputs in [-1, 1], the order of the sums moves a result by far less.
static void checkAgreement(const Call &ours, const Call &peer, const Buffer &c,
                           int64_t k) {
  auto resultOf = [&](const Call &call) {
    std::ranges::fill(c.values(), NAN);
    call.run();
    return std::vector(c.values().begin(), c.values().end());
  };
  auto isClose = [k](float x, float y) { return std::abs(x - y) <= 1e-6 * k; };
  if (!std::ranges::equal(resultOf(ours), resultOf(peer), isClose))
    throw std::runtime_error("the output differs from that of " + peer.name);
}

static double microsecondsPerCall(const Call &call, int64_t calls) {
  auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < calls; ++i)
    call.run();
  std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / double(calls);
}

static double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

/// The median time of each call, over rounds that each have their own order.
static std::vector<double> race(const std::vector<Call> &calls, double seconds,
                                size_t leastRounds) {
  constexpr double sampleMicroseconds = 2000;
  std::vector<int64_t> repeats;
  for (const Call &call : calls)
    repeats.push_back(
        int64_t(sampleMicroseconds / microsecondsPerCall(call, 1)));
  auto end =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  std::vector<std::vector<double>> samples(calls.size());
  std::vector<size_t> order(calls.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(1);
  for (size_t round = 0;
       round < leastRounds || std::chrono::steady_clock::now() < end; ++round) {
    std::ranges::shuffle(order, random);
    for (size_t side : order) {
      // A short call first gets back the caches that the one before took.
      if (repeats[side])
        calls[side].run();
      samples[side].push_back(
          microsecondsPerCall(calls[side], repeats[side] + 1));
    }
  }
  std::vector<double> medians(calls.size());
  std::ranges::transform(samples, medians.begin(), median);
  return medians;
}

static void compare(Kernel kernel, int64_t workspaceBytes, const Shape &s,
                    double seconds) {
  Buffer a(s.g * s.m * s.k), b(s.g * s.k * s.n), c(s.g * s.m * s.n);
  Buffer workspace(workspaceBytes / int64_t(sizeof(float)) + 1);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (const Buffer *input : {&a, &b})
    std::ranges::generate(input->values(), [&] { return uniform(random); });

  Call ours = {"wavetune",
               [&] { kernel(a.data(), b.data(), c.data(), workspace.data()); }};
  auto fastestOf = [&](const std::vector<Call> &calls) {
    for (const Call &call : calls)
      checkAgreement(ours, call, c, s.k);
    std::vector<double> times = race(calls, seconds / 10, 3);
    return calls[std::ranges::min_element(times) - times.begin()];
  };
  Call oneDnn = fastestOf(oneDnnCalls(s, a, b, c));
  Call mkl = fastestOf(mklCalls(s, a, b, c));
  std::vector<double> times = race({ours, oneDnn, mkl}, seconds, 11);

  const dnnl::version_t *version = dnnl::version();
  MKLVersion mklVersion;
  mkl_get_version(&mklVersion);
  std::printf(R"({"wavetune_us": %g, "onednn_us": %g, "onednn_kernel": "%s", )"
              R"("onednn_version": "%d.%d.%d", "mkl_us": %g, )"
              R"("mkl_kernel": "%s", "mkl_version": "%d.%d"})"
              "\n",
              times[0], times[1], oneDnn.name.c_str(), version->major,
              version->minor, version->patch, times[2], mkl.name.c_str(),
              mklVersion.MajorVersion, mklVersion.UpdateVersion);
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
    compare(loadKernel(argv[1], argv[2]), number(3),
            {number(4), number(5), number(6), number(7), flag(8), flag(9)},
            std::stod(argv[10]));
  } catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s: %s\n", argv[2], error.what());
    return 1;
  }
  return 0;
}
