#include <string>

#include "tests/process/capped.h"

namespace hloscope {
namespace {

// Large enough for all cores.
constexpr char kLayer[] = R"(ENTRY layer {
  x = f32[512,1024] parameter(0)  w = f32[1024,256] parameter(1)
  p = f32[512,256] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  ROOT y = f32[512,256] erf(p) })";

class EvaluationTest : public CappedTest {
 protected:
  std::string RunLayer() {
    const Result result =
        Cli({"run", folder_.Write("layer.hlo", kLayer), "--output-dir", folder_.Path("out")});
    EXPECT_EQ(result.exit_code, 0);
    EXPECT_EQ(result.err, "");  // Where the loader says that it has not found a library.
    return folder_.Read("out/out_0.npy");
  }
};

TEST_F(EvaluationTest, APreloadedAllocatorChangesNothing) {
  max_memory_ = int64_t{4} << 30;
  const std::string plain = RunLayer();
  for (const std::string library : {"libtcmalloc_minimal.so.4", "libjemalloc.so.2"}) {
    environment_ = {"LD_PRELOAD=" + library};
    EXPECT_TRUE(RunLayer() == plain) << library;
  }
}

TEST_F(EvaluationTest, ASmallAddressSpaceChangesNothing) {
  const std::string plain = RunLayer();
  max_address_space_ = 250'000'000;
  EXPECT_TRUE(RunLayer() == plain);
}

}  // namespace
}  // namespace hloscope
