#pragma once

#include <string>

#include <absl/strings/str_cat.h>

namespace hloscope {

// A loop of 8 trips over 1 KiB, and after it two products that are alike, from net.py:9. The body
// negates its array, at net.py:5, after copying it if `copies`.
inline std::string LoopModule(bool copies) {
  return absl::StrCat(R"(HloModule f, is_scheduled=true
more {
  s = (s32[], f32[16,16]) parameter(0)
  i = s32[] get-tuple-element(s), index=0
  n = s32[] constant(8)
  ROOT go = pred[] compare(i, n), direction=LT
}
step {
  t = (s32[], f32[16,16]) parameter(0)
  j = s32[] get-tuple-element(t), index=0
  v = f32[16,16] get-tuple-element(t), index=1
  one = s32[] constant(1)
  next = s32[] add(j, one)
  )",
                      copies ? "spare = f32[16,16] copy(v)\n flip = f32[16,16] negate(spare)"
                             : "flip = f32[16,16] negate(v)",
                      R"(, metadata={source_file="net.py" source_line=5}
  ROOT out = (s32[], f32[16,16]) tuple(next, flip)
}
ENTRY main {
  x = f32[16,16] parameter(0)
  zero = s32[] constant(0)
  start = f32[16,16] abs(x)
  first = (s32[], f32[16,16]) tuple(zero, start)
  loop = (s32[], f32[16,16]) while(first), condition=more, body=step
  y = f32[16,16] get-tuple-element(loop), index=1
  left = f32[16,16] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={source_file="net.py" source_line=9}
  right = f32[16,16] dot(y, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={source_file="net.py" source_line=9}
  ROOT sum = f32[16,16] add(left, right)
}
)");
}

}  // namespace hloscope
