#ifdef __x86_64__

#include <sleef.h>

#include "core/eval/lanes/sleef/functions.h"

namespace hloscope::eval::sleef {

#define DEFINE(Name, name, inputs)                                                 \
  HLOSCOPE_SLEEF_DEFINE(Name, Floats16, Sleef_finz_##name##f16_u10avx512f, inputs) \
  HLOSCOPE_SLEEF_DEFINE(Name, Doubles8, Sleef_finz_##name##d8_u10avx512f, inputs)
HLOSCOPE_SLEEF_FUNCTIONS(DEFINE)

}  // namespace hloscope::eval::sleef

#endif
