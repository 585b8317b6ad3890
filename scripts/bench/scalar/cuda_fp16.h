// Halves for scalar C++. With -mf16c each conversion is one instruction.
#pragma once

using __half = _Float16;

struct __half2 {
  __half2 operator+(__half2 other) const { return {x + other.x, y + other.y}; }
  __half x, y;
};

inline float __half2float(__half value) { return value; }
inline __half __float2half(float value) { return value; }
