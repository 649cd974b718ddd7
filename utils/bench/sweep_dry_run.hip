// Three kernels that keep many values in registers, for sweep_dry_run.py.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <hip/hip_runtime.h>

// Forward kinematics of a chain of joints.
__global__ void __launch_bounds__(256)
    chain_step(float *state, const float *torque, float dt, int bodies) {
  constexpr int joints = 24;
  int body = blockIdx.x * blockDim.x + threadIdx.x;
  if (body >= bodies)
    return;
  float angle[joints], speed[joints], x[joints], y[joints];
#pragma unroll
  for (int j = 0; j < joints; ++j) {
    angle[j] = state[2 * j * bodies + body];
    speed[j] = state[(2 * j + 1) * bodies + body];
  }
  for (int step = 0; step < bodies % 7 + 1; ++step) {
    float heading = 0, px = 0, py = 0;
#pragma unroll
    for (int j = 0; j < joints; ++j) {
      heading += angle[j];
      x[j] = px += __cosf(heading);
      y[j] = py += __sinf(heading);
    }
    float pull = sinf(heading) + atan2f(py, px);
#pragma unroll
    for (int j = joints - 1; j >= 0; --j) {
      speed[j] += dt * (torque[j] + pull * (px - x[j]) - (py - y[j]));
      angle[j] += dt * speed[j];
    }
  }
#pragma unroll
  for (int j = 0; j < joints; ++j) {
    state[2 * j * bodies + body] = angle[j];
    state[(2 * j + 1) * bodies + body] = speed[j];
  }
}

// A Cholesky factor and its log determinant, one matrix for each thread.
__global__ void __launch_bounds__(256)
    factor_mass(float *matrices, float *logDet, int count) {
  constexpr int n = 12;
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= count)
    return;
  float a[n][n], sum = 0;
#pragma unroll
  for (int i = 0; i < n; ++i)
#pragma unroll
    for (int j = 0; j <= i; ++j)
      a[i][j] = matrices[(i * n + j) * count + id];
#pragma unroll
  for (int j = 0; j < n; ++j) {
    float scale = rsqrtf(a[j][j]);
    sum += logf(a[j][j]);
#pragma unroll
    for (int i = j; i < n; ++i)
      a[i][j] *= scale;
#pragma unroll
    for (int i = j + 1; i < n; ++i)
#pragma unroll
      for (int k = j + 1; k <= i; ++k)
        a[i][k] -= a[i][j] * a[k][j];
  }
#pragma unroll
  for (int i = 0; i < n; ++i)
#pragma unroll
    for (int j = 0; j <= i; ++j)
      matrices[(i * n + j) * count + id] = a[i][j];
  logDet[id] = sum;
}

// Screened forces on several particles for each thread.
__global__ void __launch_bounds__(256)
    contact_forces(float4 *force, const float4 *position, int count) {
  constexpr int own = 16;
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * own;
  float4 p[own], f[own] = {};
#pragma unroll
  for (int i = 0; i < own; ++i)
    p[i] = position[first + i];
  for (int other = 0; other < count; ++other) {
    float4 q = position[other];
#pragma unroll
    for (int i = 0; i < own; ++i) {
      float dx = q.x - p[i].x, dy = q.y - p[i].y, dz = q.z - p[i].z;
      float r = sqrtf(dx * dx + dy * dy + dz * dz + 1e-6f);
      float strength = q.w * p[i].w * expf(-r);
      f[i].x += strength * dx;
      f[i].y += strength * dy;
      f[i].z += strength * dz;
    }
  }
#pragma unroll
  for (int i = 0; i < own; ++i)
    force[first + i] = f[i];
}
