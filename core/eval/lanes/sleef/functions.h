#pragma once

// SLEEF's functions of vectors, which are within one unit in the last place. These are its
// deterministic forms: a lane's result depends neither on the other lanes nor on the vector's
// width.
//
// Each takes its vectors by address: how one is passed by value depends on the flags of the whole
// file. The files that have those flags include nothing that others could share with them.

// Calls F(our name, SLEEF's name, the number of inputs).
#define HLOSCOPE_SLEEF_FUNCTIONS(F) \
  F(Acos, acos, 1)                  \
  F(Acosh, acosh, 1)                \
  F(Asin, asin, 1)                  \
  F(Asinh, asinh, 1)                \
  F(Atan2, atan2, 2)                \
  F(Atanh, atanh, 1)                \
  F(Cbrt, cbrt, 1)                  \
  F(Cos, cos, 1)                    \
  F(Cosh, cosh, 1)                  \
  F(Erf, erf, 1)                    \
  F(Exp, exp, 1)                    \
  F(Expm1, expm1, 1)                \
  F(Log, log, 1)                    \
  F(Log1p, log1p, 1)                \
  F(Pow, pow, 2)                    \
  F(Sin, sin, 1)                    \
  F(Sinh, sinh, 1)                  \
  F(Tan, tan, 1)                    \
  F(Tanh, tanh, 1)

#define HLOSCOPE_SLEEF_INPUTS_1 x[0]
#define HLOSCOPE_SLEEF_INPUTS_2 x[0], x[1]
#define HLOSCOPE_SLEEF_DEFINE(Name, Vector, function, inputs) \
  void Name(const Vector* x, Vector* result) { *result = function(HLOSCOPE_SLEEF_INPUTS_##inputs); }

namespace hloscope::eval::sleef {

using Floats8 [[gnu::vector_size(32)]] = float;
using Doubles4 [[gnu::vector_size(32)]] = double;
using Floats16 [[gnu::vector_size(64)]] = float;
using Doubles8 [[gnu::vector_size(64)]] = double;

#define DECLARE(Name, name, inputs)               \
  void Name(const Floats8* x, Floats8* result);   \
  void Name(const Doubles4* x, Doubles4* result); \
  void Name(const Floats16* x, Floats16* result); \
  void Name(const Doubles8* x, Doubles8* result);
HLOSCOPE_SLEEF_FUNCTIONS(DECLARE)
#undef DECLARE

}  // namespace hloscope::eval::sleef
