#pragma once

#include <cstdlib>

#include <gtest/gtest.h>

// For the SetUp of a suite named RealXla*. A Python that is named and does not work is a failure.
#define HLOSCOPE_SKIP_WITHOUT_XLA()                                                              \
  if (const char* python = std::getenv("HLOSCOPE_PYTHON"); python == nullptr || *python == '\0') \
  GTEST_SKIP() << "HLOSCOPE_PYTHON is not set"

namespace hloscope {

// XLA's simplify-while-loops takes this loop for one that makes no trip.
inline constexpr char kLoopThatXlaBreaks[] = R"(HloModule one_trip
body {
  s = (s32[], f32[4]) parameter(0)
  i = s32[] get-tuple-element(s), index=0
  step = s32[] constant(2)
  next = s32[] add(i, step)
  v = f32[4] get-tuple-element(s), index=1
  twice = f32[4] add(v, v)
  ROOT out = (s32[], f32[4]) tuple(next, twice)
}
cond {
  s = (s32[], f32[4]) parameter(0)
  i = s32[] get-tuple-element(s), index=0
  bound = s32[] constant(1)
  ROOT more = pred[] compare(i, bound), direction=LT
}
ENTRY main {
  x = f32[4] parameter(0)
  start = s32[] constant(0)
  init = (s32[], f32[4]) tuple(start, x)
  ROOT loop = (s32[], f32[4]) while(init), condition=cond, body=body
})";

// The import drops the reshape; algsimp drops the maximum; cse merges the sines.
inline constexpr char kWorkForXla[] = R"(HloModule work
ENTRY main {
  x = f32[4] parameter(0)
  same = f32[4] reshape(x)
  low = f32[] constant(-inf)
  lows = f32[4] broadcast(low), dimensions={}
  high = f32[4] maximum(same, lows)
  a = f32[4] sine(high)
  b = f32[4] sine(high)
  ROOT product = f32[4] multiply(a, b)
})";

}  // namespace hloscope
