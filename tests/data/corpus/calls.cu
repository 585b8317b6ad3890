// Kernels that make real calls.
#include "common.cuh"

// A smooth step and its repeats, as a helper of a few or of many instructions.
template <int Repeats>
__device__ __noinline__ float smooth(float x) {
#pragma unroll
  for (int i = 0; i < Repeats; ++i) x = x * x * (3 - 2 * x);
  return x;
}

// Calls a helper in a loop.
template <int Repeats>
__global__ void call_helper(float* out, int calls) {
  float sum = 0, x = uniform(thread_id());
  for (int i = 0; i < calls; ++i) sum += smooth<Repeats>(x *= 0.99f);
  out[thread_id()] = sum;
}

__device__ __noinline__ void rotate(float* point, float sine, float cosine) {
  const float x = point[0], y = point[1];
  point[0] = cosine * x - sine * y;
  point[1] = sine * x + cosine * y;
}

// Passes a local array to a helper that changes it.
__global__ void call_by_reference(float* out, float sine, float cosine, int calls) {
  float points[4] = {uniform(thread_id()), 1, 2, 3};
  for (int i = 0; i < calls; ++i) rotate(points + i % 2 * 2, sine, cosine);
  out[thread_id()] = points[0] + points[2];
}

__device__ float leaky(float x) { return fmaxf(x, 0.1f * x); }
__device__ float sigmoid(float x) { return __fdividef(1, 1 + __expf(-x)); }
__device__ float soft_sign(float x) { return __fdividef(x, 1 + fabsf(x)); }
__device__ float bell(float x) { return __expf(-x * x); }
__device__ float (*activations[])(float) = {leaky, sigmoid, soft_sign, bell};

// Calls through a table of pointers. Groups of neighbouring threads choose alike.
__global__ void call_pointer(float* out, unsigned group, int calls) {
  float x = uniform(thread_id());
  for (int i = 0; i < calls; ++i) x = activations[mix(thread_id() / group * calls + i) % 4](x);
  out[thread_id()] = x;
}

struct Shape {
  __device__ virtual float distance(float x, float y) const = 0;
  float size;
};

struct Circle : Shape {
  __device__ float distance(float x, float y) const override { return sqrtf(x * x + y * y) - size; }
};

struct Square : Shape {
  __device__ float distance(float x, float y) const override { return fmaxf(fabsf(x), fabsf(y)) - size; }
};

struct Ripple : Shape {
  __device__ float distance(float x, float y) const override { return y - size * __sinf(x); }
};

// Marches towards shapes through virtual calls. Groups of neighbouring threads choose alike.
__global__ void call_virtual(float* out, unsigned group, int steps) {
  Circle circle;
  Square square;
  Ripple ripple;
  Shape* shapes[] = {&circle, &square, &ripple};
  for (Shape* shape : shapes) shape->size = 0.5f;
  float x = 1 + uniform(thread_id()), y = 2;
  for (int i = 0; i < steps; ++i)
    y -= 0.1f * shapes[mix(thread_id() / group * steps + i) % 3]->distance(x, y);
  out[thread_id()] = y;
}

__device__ __noinline__ float subdivide(unsigned node, int depth, float stop) {
  const float height = uniform(node);
  if (depth == 0 || height < stop) return height;
  return height +
         0.5f * fmaxf(subdivide(2 * node, depth - 1, stop), subdivide(2 * node + 1, depth - 1, stop));
}

// The peak of a fractal terrain, by recursion that ends early with some chance.
__global__ void recurse(float* out, int depth, float stop) {
  out[thread_id()] = subdivide(thread_id() + 1, depth, stop);
}

template <int Size>
struct Curve {
  float terms[Size];
};

template <int Size>
__device__ __noinline__ float evaluate(const Curve<Size>* curve, float x, int degree) {
  float y = 0;
  for (int k = degree; k >= 0; --k) y = y * x + curve->terms[k];
  return y;
}

// Passes a parameter's address on, so each thread copies the parameter.
template <int Size>
__global__ void curve_copied(float* out, const float* in, const Curve<Size> curve, int degree) {
  out[thread_id()] = evaluate(&curve, in[thread_id()], degree);
}

// The same without the copy.
template <int Size>
__global__ void curve_constant(float* out, const float* in, const __grid_constant__ Curve<Size> curve,
                               int degree) {
  out[thread_id()] = evaluate(&curve, in[thread_id()], degree);
}

// How far along a unit ray from the origin the sphere lies, or a negative number for a miss.
__device__ __noinline__ float hit_sphere(float3 ray, float3 centre, float radius) {
  const float along = ray.x * centre.x + ray.y * centre.y + ray.z * centre.z;
  const float square = centre.x * centre.x + centre.y * centre.y + centre.z * centre.z;
  const float inside = radius * radius - square + along * along;
  return inside <= 0 ? -1 : along - sqrtf(inside);
}

// Traces rays through a quadtree of spheres with a stack. Jitter makes neighbouring rays part.
__global__ void trace(float* out, const float* heights, int n, int levels, float jitter) {
  const int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
  const int pixel = py * n + px;
  const float u = (1 - jitter) * px / n + jitter * uniform(pixel) - 0.5f;
  const float v = (1 - jitter) * py / n + jitter * uniform(~pixel) - 0.5f;
  const float scale = rsqrtf(u * u + v * v + 4);
  const float3 ray = {u * scale, v * scale, 2 * scale};
  int3 stack[32];  // A cell's column, row and level.
  stack[0] = {0, 0, 0};
  float nearest = 1e30f;
  for (int top = 1; top > 0;) {
    const int3 cell = stack[--top];
    const float side = 1.0f / (1 << cell.z);
    const float height = heights[(1 << 2 * cell.z) + (cell.y << cell.z) + cell.x];
    const float3 centre = {(cell.x + 0.5f) * side - 0.5f, (cell.y + 0.5f) * side - 0.5f,
                           2 + 0.2f * side * height};
    const float distance = hit_sphere(ray, centre, 0.75f * side);
    if (distance < 0 || distance > nearest) continue;
    if (cell.z == levels) {
      nearest = distance;
    } else {
      for (int k = 0; k < 4; ++k) stack[top++] = {2 * cell.x + k % 2, 2 * cell.y + k / 2, cell.z + 1};
    }
  }
  out[pixel] = nearest;
}
