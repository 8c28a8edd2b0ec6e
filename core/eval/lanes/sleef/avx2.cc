#ifdef __x86_64__

#include <sleef.h>

#include "core/eval/lanes/sleef/functions.h"

namespace hloscope::eval::sleef {

#define DEFINE(Name, name, inputs)                                            \
  HLOSCOPE_SLEEF_DEFINE(Name, Floats8, Sleef_finz_##name##f8_u10avx2, inputs) \
  HLOSCOPE_SLEEF_DEFINE(Name, Doubles4, Sleef_finz_##name##d4_u10avx2, inputs)
HLOSCOPE_SLEEF_FUNCTIONS(DEFINE)

}  // namespace hloscope::eval::sleef

#endif
