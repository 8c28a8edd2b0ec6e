#include "core/io/npy.h"

#include <string>

#include <absl/strings/str_cat.h>

#include "core/io/text/printer.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using namespace std::string_literals;

std::string Npy(absl::string_view descr, absl::string_view fortran, absl::string_view shape,
                const std::string& data) {
  const std::string header = absl::StrCat("{'descr': '", descr, "', 'fortran_order': ", fortran,
                                          ", 'shape': ", shape, ", }\n");
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(NpyTest, EveryTypeSurvivesARoundTrip) {
  for (const ElementType type : ArrayElementTypes()) {
    const Literal array = Literal::FromIntegers(Shape::Array(type, {2, 2}), {1, -2, 0, 4});
    EXPECT_TRUE(Must(ParseNpy(ToNpy(array), type)) == array) << Spelling(type);
  }
}

TEST(NpyTest, WritesWhatNumpyWould) {
  const std::string file = ToNpy(Literal::FromIntegers(ShapeOf("s4[2]"), {-1, 3}));
  EXPECT_EQ(file.size(), 128 + 2);
  EXPECT_THAT(file,
              ::testing::HasSubstr("{'descr': '|V1', 'fortran_order': False, 'shape': (2,), }"));
  EXPECT_EQ(file.substr(127), "\n\x0f\x03");
}

TEST(NpyTest, ReadsBigEndianAndFortranOrder) {
  const Literal array =
      Must(ParseNpy(Npy(">i2", "True", "(2, 3)", "\0\1\0\4\0\2\0\5\0\3\1\0"s), ElementType::kS16));
  EXPECT_TRUE(array == Literal::FromIntegers(ShapeOf("s16[2,3]"), {1, 2, 3, 4, 5, 256}));
  EXPECT_EQ(PrintLiteral(Must(
                ParseNpy(Npy(">c8", "False", "()", "\x3f\x80\0\0\x40\0\0\0"s), ElementType::kC64))),
            "(1, 2)");
}

TEST(NpyTest, SaysWhatIsWrongWithAFile) {
  const auto parse = [](const std::string& file) { return ParseNpy(file, ElementType::kF32); };
  EXPECT_THAT(parse("HloModule m"), FailsWith("not an .npy file"));
  EXPECT_THAT(parse("PK\3\4"), FailsWith(".npz archive"));
  EXPECT_THAT(parse(Npy("<f8", "False", "()", "12345678")),
              FailsWith("its items are '<f8', and f32 needs 'f4'"));
  EXPECT_THAT(parse(Npy("<f4", "False", "(2,)", "1234")),
              FailsWith("4 bytes of data, and its shape needs 8"));
  EXPECT_THAT(parse(Npy("<f4", "False", "(-1,)", "")), FailsWith("not a list of sizes"));
  EXPECT_THAT(parse(Npy("<f4", "False", "(4611686018427387904, 4)", "")),
              FailsWith("its shape needs"));
  const std::string whole = Npy("<f4", "False", "(1,)", "1234");
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_FALSE(parse(whole.substr(0, size)).ok());
}

}  // namespace
}  // namespace hloscope
