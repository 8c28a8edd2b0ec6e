#include <absl/strings/str_cat.h>

#include "tests/ui/window_test.h"
#include "ui/text.h"

namespace hloscope {
namespace {

using InspectorTest = WindowTest;
using testing::HasSubstr;

TEST_F(InspectorTest, ThePythonLineComesFirstAndNoFrameTwice) {
  OpenText(R"(HloModule m

FileNames
1 "model.py"

FunctionNames
1 "train"
2 "wrapper"
3 "layer"

FileLocations
1 {file_name_id=1 function_name_id=1 line=30 end_line=30 column=0 end_column=1}
2 {file_name_id=1 function_name_id=2 line=20 end_line=20 column=0 end_column=1}
3 {file_name_id=1 function_name_id=3 line=10 end_line=10 column=0 end_column=1}

StackFrames
1 {file_location_id=1 parent_frame_id=1}
2 {file_location_id=2 parent_frame_id=2}
3 {file_location_id=2 parent_frame_id=3}
4 {file_location_id=3 parent_frame_id=4}

ENTRY main { x = f32[] parameter(0)  ROOT y = f32[] negate(x), metadata={stack_frame_id=4} })");
  ClickNode("y");
  const QString page = Q(TextOf("inspector"));
  EXPECT_LT(page.indexOf(Q("model.py:10")), page.indexOf(Q("SHAPE")));
  for (const char* frame : {"model.py:10", "model.py:20", "model.py:30"})
    EXPECT_EQ(page.count(Q(frame)), 1) << frame;
}

// A tuple of 40 parameters, of which the 30th has that shape.
std::string WideTuple(const char* odd_one) {
  std::string text = "ENTRY main {\n";
  std::string operands;
  for (int i = 0; i < 40; ++i) {
    absl::StrAppend(&text, "p", i, " = ", i == 30 ? odd_one : "f32[4]", " parameter(", i, ")\n");
    absl::StrAppend(&operands, i > 0 ? ", p" : "p", i);
  }
  return absl::StrCat(text, "ROOT all = tuple(", operands, ") }");
}

TEST_F(InspectorTest, OfAWideTupleItShowsTheFirstElementsAndThoseThatDiffer) {
  window_.Open({Write("a.hlo", WideTuple("f32[4]")), Write("b.hlo", WideTuple("bf16[8]"))});
  Settle();
  window_.workspace().navigator.GoTo(module().FindInstruction("all"));
  Settle();
  EXPECT_THAT(TextOf("inspector"),
              HasSubstr("(…, /*index=30*/f32[4], …) → (…, /*index=30*/bf16[8], …)"));
  EXPECT_THAT(TextOf("inspector"), HasSubstr("7 f32[4] and 32 more"));
}

}  // namespace
}  // namespace hloscope
