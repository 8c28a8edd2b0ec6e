// AddressSanitizer has an operator new of its own.
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define HAS_OWN_OPERATOR_NEW
#endif
#endif
#ifndef HAS_OWN_OPERATOR_NEW

#include <cstdlib>
#include <new>

#include <absl/strings/str_replace.h>

#include "core/eval/inputs.h"
#include "tests/eval/running.h"

namespace {

thread_local int64_t allocations_of_thread = 0;

void* Counted(void* memory) {
  ++allocations_of_thread;
  return memory != nullptr ? memory : throw std::bad_alloc();
}

}  // namespace

void* operator new(size_t size) { return Counted(std::malloc(size)); }
void* operator new(size_t size, std::align_val_t alignment) {
  return Counted(std::aligned_alloc(static_cast<size_t>(alignment), size));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace hloscope {
namespace {

constexpr char kLoop[] = R"(
  ge { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = compare(a, b), direction=GE }
  argmax {
    a = f32[] parameter(0)  i = s32[] parameter(1)  b = f32[] parameter(2)  j = s32[] parameter(3)
    keep = compare(a, b), direction=GE
    value = select(keep, a, b)  index = select(keep, i, j)  ROOT t = tuple(value, index) }
  negated { a = f32[N,N] parameter(0)  n = negate(a)  ROOT t = tuple(n, a) }
  first { t = (f32[N,N], f32[N,N]) parameter(0)  ROOT a = get-tuple-element(t), index=0 }
  goes_on {
    s = (s32[], s32[], (f32[N,N], f32[N,N])) parameter(0)
    i = get-tuple-element(s), index=0  n = get-tuple-element(s), index=1
    ROOT less = compare(i, n), direction=LT }
  body {
    s = (s32[], s32[], (f32[N,N], f32[N,N])) parameter(0)
    i = get-tuple-element(s), index=0  n = get-tuple-element(s), index=1
    pair = get-tuple-element(s), index=2
    x = get-tuple-element(pair), index=0  w = get-tuple-element(pair), index=1
    one = s32[] constant(1)  zero = f32[] constant(0)
    WORK
    next = add(i, one)  made = tuple(y, w)  ROOT t = tuple(next, n, made) })";

// Of a loop whose body makes `y` of the matrices `x` and `w`.
void ExpectTripsToAllocateNothing(absl::string_view work, absl::string_view size = "16") {
  const auto sized = [&](absl::string_view text) {
    return absl::StrReplaceAll(absl::StrReplaceAll(text, {{"WORK", work}}), {{"N", size}});
  };
  const auto module = ModuleOf(sized(R"(
    n = s32[] parameter(0)  pair = (f32[N,N], f32[N,N]) parameter(1)  i = s32[] constant(0)
    s = tuple(i, n, pair)  r = while(s), condition=goes_on, body=body)"),
                               sized(kLoop));
  const Literal pair = Must(SeededArguments(*module))[1];
  const auto allocations = [&](int trips) {
    const int64_t before = allocations_of_thread;
    const Literal result =
        Must(Evaluate(*module, {Literal::IntegerScalar(ElementType::kS32, trips), pair}));
    EXPECT_EQ(result.elements()[0].GetInteger(0), trips);
    return allocations_of_thread - before;
  };
  allocations(24);  // What a thread keeps, it makes once.
  const int64_t of_few = allocations(12);
  EXPECT_GT(of_few, 0);
  EXPECT_EQ(allocations(24), of_few) << work;
}

TEST(AllocationTest, ALoopsTripAllocatesNothing) {
  for (const char* work : {
           R"(p = dot(x, w), lhs_contracting_dims={0}, rhs_contracting_dims={1}
              sums = reduce(p, zero), dimensions={1}, to_apply=add_f32
              b = f32[N,N] broadcast(sums), dimensions={0}  d = subtract(p, b)  y = tanh(d))",
           R"(narrow = bf16[N,N] convert(x)
              p = bf16[N,N] dot(narrow, narrow), lhs_contracting_dims={1}, rhs_contracting_dims={0}
              y = f32[N,N] convert(p))",
           R"(row = f32[1,N] dynamic-slice(w, i, i), dynamic_slice_sizes={1,N}
              u = f32[N,N] dynamic-update-slice(x, row, i, one)
              v = transpose(u), dimensions={1,0}
              c = f32[32,N] concatenate(v, v), dimensions={0}
              q = f32[33,N] pad(c, zero), padding=1_0x0_0
              y = f32[N,N] slice(q), slice={[0:N], [0:N]})",
           R"(two = call(x), to_apply=negated  is_one = compare(i, one), direction=EQ
              y = f32[N,N] conditional(is_one, two, pair),
                  true_computation=first, false_computation=first)",
           R"(k = s32[N,N] iota(), iota_dimension=1
              best = reduce(x, k, zero, one), dimensions={1}, to_apply=argmax
              at = get-tuple-element(best), index=1
              rows = f32[N,N] gather(w, at), offset_dims={1}, collapsed_slice_dims={0},
                  start_index_map={0}, index_vector_dim=1, slice_sizes={1,N}
              y = f32[N,N] scatter(x, at, rows), update_window_dims={1}, inserted_window_dims={0},
                  scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=max_f32)",
           R"(image = f32[1,N,N] reshape(x)  kernel = f32[1,N,N] reshape(w)
              c = convolution(image, kernel), window={size=1}, dim_labels=b0f_0io->b0f
              m = reduce-window(c, zero), window={size=1x2x1 pad=0_0x1_0x0_0}, to_apply=max_f32
              flat = f32[N,N] reshape(m)  y = sort(flat), dimensions={1}, to_apply=ge)",
       }) {
    ExpectTripsToAllocateNothing(work);
  }
}

TEST(AllocationTest, NorDoesOneWhoseOpsUseAllCores) {
  ExpectTripsToAllocateNothing(
      "p = dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}  y = tanh(p)", "256");
}

}  // namespace
}  // namespace hloscope

#endif
