#include "core/io/text/value_reader.h"

#include <algorithm>
#include <bit>
#include <variant>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/wording.h"
#include "core/io/shape_limits.h"
#include "core/ir/literal/float_format.h"

namespace hloscope {
namespace {

void SetWindowField(Scanner& in, absl::string_view key, WindowDimension& dimension) {
  const int64_t value = in.Integer();
  if (key == "size") {
    dimension.size = value;
  } else if (key == "stride") {
    dimension.stride = value;
  } else if (key == "pad") {
    if (!in.TakeTouching('_')) in.Expected("padding as low_high");
    dimension.padding_low = value;
    dimension.padding_high = in.Integer();
  } else if (key == "lhs_dilate") {
    dimension.base_dilation = value;
  } else if (key == "rhs_dilate") {
    dimension.window_dilation = value;
  } else if (key == "rhs_reversal") {
    dimension.reversed = value != 0;
  } else {
    in.Fail(key, absl::StrCat("a window has no field ", Quoted(key)),
            {"its fields are size, stride, pad, lhs_dilate, rhs_dilate and rhs_reversal"});
  }
}

// One third of dim_labels. `letters` are those of `first` and `second`.
void ReadLabels(Scanner& in, absl::string_view array, absl::string_view letters, int64_t& first,
                int64_t& second, Dims& spatial) {
  const char* start = in.Start();
  while (absl::ascii_isalnum(in.Touching()) || in.Touching() == '?') in.MoveTo(in.position() + 1);
  const absl::string_view labels = in.Since(start);
  const auto find = [&](char label) { return static_cast<int64_t>(labels.find(label)); };
  first = find(letters[0]);
  second = find(letters[1]);
  for (char digit = '0'; digit <= '9' && find(digit) >= 0; ++digit) spatial.push_back(find(digit));
  if (first < 0 || second < 0 || 2 + spatial.size() + absl::c_count(labels, '?') != labels.size()) {
    in.Fail(labels,
            absl::StrFormat("the %s's labels %s must have '%c', '%c' and digits from 0, each once",
                            array, Quoted(labels), letters[0], letters[1]),
            {"dim_labels is input_kernel->output, as in b01f_01io->b01f"});
  }
}

}  // namespace

void ValueReader::ReadField(const MutableField& field) {
  std::visit([this](auto target) { Read(target); }, field.value);
}

void ValueReader::Read(EnumRef<uint8_t> target) {
  const absl::string_view word = in_.PeekWord();
  const auto found = absl::c_find_if(target.spellings, [&](absl::string_view spelling) {
    return !word.empty() && absl::EqualsIgnoreCase(spelling, word);
  });
  // XLA takes either case, but for the direction of a comparison.
  const bool exact_case = target.spellings.data() == Spellings<ComparisonDirection>().data();
  if (found == target.spellings.end() || (exact_case && *found != word)) {
    std::string choices;
    for (const absl::string_view spelling : target.spellings) {
      if (!spelling.empty()) absl::StrAppend(&choices, choices.empty() ? "" : ", ", spelling);
    }
    in_.Expected(absl::StrCat("one of ", choices));
  }
  in_.MoveTo(word.end());
  *target.value = static_cast<uint8_t>(found - target.spellings.begin());
}

void ValueReader::Read(DimensionRef<int64_t> target) {
  const char* start = in_.Start();
  const Dims dimensions = in_.Integers();
  if (dimensions.size() != 1) in_.Fail(in_.Since(start), "expected exactly one dimension");
  *target.value = dimensions[0];
}

void ValueReader::Read(float* target) {
  *target =
      std::bit_cast<float>(static_cast<uint32_t>(EncodeFloat(ElementType::kF32, in_.Number())));
}

void ValueReader::Read(SliceRange* target) {
  in_.Expect('[');
  target->start = in_.Integer();
  in_.Expect(':');
  target->limit = in_.Integer();
  if (in_.Take(':')) target->stride = in_.Integer();
  in_.Expect(']');
}

void ValueReader::Read(OutputOperandAlias* target) {
  target->output_index = in_.Integers();
  in_.Expect(':');
  in_.Expect('(');
  target->operand = in_.Integer();
  in_.Expect(',');
  target->operand_index = in_.Integers();
  in_.Expect(')');
}

void ValueReader::Read(std::vector<bool>* target) { *target = ReadBools(in_); }

void ValueReader::Read(std::vector<PaddingDimension>* target) {
  if (!IsDigit(in_.Peek()) && in_.Peek() != '-') return;  // A scalar has no dimension to pad.
  do {
    PaddingDimension& dimension = target->emplace_back();
    dimension.low = in_.Integer();
    if (!in_.TakeTouching('_')) in_.Expected("padding as low_high or low_high_interior");
    dimension.high = in_.Integer();
    if (in_.TakeTouching('_')) dimension.interior = in_.Integer();
  } while (in_.TakeTouching('x'));
}

void ValueReader::Read(std::vector<Precision>* target) {
  in_.List('{', '}', [&] {
    uint8_t precision = 0;
    if (!in_.TakeWord("packed_nibble")) Read(EnumRef<uint8_t>{&precision, Spellings<Precision>()});
    target->push_back(static_cast<Precision>(precision));
  });
  if (absl::c_count(*target, Precision::kDefault) == target->size()) target->clear();
}

void ValueReader::Read(Window* target) {
  const char* start = in_.Start();
  in_.Expect('{');
  std::vector<absl::string_view> keys;
  while (!in_.Take('}')) {
    const absl::string_view key = in_.Key();
    if (absl::c_linear_search(keys, key)) in_.Fail(key, absl::StrCat(key, " is given twice"));
    size_t count = 0;
    WindowDimension surplus;
    do {
      if (keys.empty()) target->emplace_back();
      SetWindowField(in_, key, count < target->size() ? (*target)[count] : surplus);
      ++count;
    } while (in_.TakeTouching('x'));
    if (count != target->size()) {
      in_.Fail(in_.Since(key.begin()),
               absl::StrFormat("the window's %s has %s, but its %s has %d", key,
                               Count(count, "dimension"), keys[0], target->size()));
    }
    keys.push_back(key);
  }
  if (!keys.empty() && !absl::c_linear_search(keys, "size")) {
    in_.Fail(in_.Since(start), "the window has no size");
  }
}

void ValueReader::Read(ConvolutionDimensionNumbers* target) {
  const char* start = in_.Start();
  ConvolutionDimensionNumbers& d = *target;
  ReadLabels(in_, "input", "bf", d.input_batch, d.input_feature, d.input_spatial);
  in_.Expect('_');
  ReadLabels(in_, "kernel", "io", d.kernel_input_feature, d.kernel_output_feature,
             d.kernel_spatial);
  in_.Expect("->");
  ReadLabels(in_, "output", "bf", d.output_batch, d.output_feature, d.output_spatial);
  if (d.input_spatial.size() != d.kernel_spatial.size() ||
      d.input_spatial.size() != d.output_spatial.size()) {
    in_.Fail(in_.Since(start), "input, kernel and output must have as many spatial dimensions");
  }
}

void ValueReader::Read(ResultAccuracy* target) {
  in_.Expect('{');
  if (in_.TakeWord("mode")) {
    static constexpr absl::string_view kModes[] = {"default", "highest"};
    uint8_t mode = 0;
    in_.Expect('=');
    Read(EnumRef<uint8_t>{&mode, kModes});
    target->mode = static_cast<ResultAccuracy::Mode>(mode);
  } else if (in_.TakeWord("tolerance")) {
    target->mode = ResultAccuracy::Mode::kTolerance;
    in_.Expect('=');
    in_.List('{', '}', [&] {
      const absl::string_view key = in_.Key();
      if (key == "ulps") {
        target->ulps = in_.Integer();
      } else if (key == "atol" || key == "rtol") {
        (key == "atol" ? target->atol : target->rtol) = in_.Number();
      } else {
        in_.Fail(key, absl::StrCat("expected atol, rtol or ulps, but found ", Quoted(key)));
      }
    });
  } else {
    in_.Expected("mode or tolerance");
  }
  in_.Expect('}');
}

void ValueReader::Read(ReplicaGroups* target) {
  const char* start = in_.Start();
  if (SkipMesh(in_)) {
    in_.Balanced('{');
    target->mesh = AsWritten(in_.Since(start));
  } else if (in_.Peek() == '[') {
    target->iota = ReadDeviceArray(in_);
    if (target->iota->dimensions.size() != 2 || !target->iota->devices.empty()) {
      in_.Fail(in_.Since(start), "expected replica groups as [groups,size]<=[devices]");
    }
  } else {
    Read(&target->listed);
  }
}

DeviceArray ReadDeviceArray(Scanner& in) {
  const char* start = in.Start();
  DeviceArray array{.dimensions = in.Integers('[', ']')};
  if (in.Take("<=")) {
    array.iota_dimensions = in.Integers('[', ']');
    const char* end = in.position();
    if (in.TakeWord("T") && in.Peek() == '(') {
      array.iota_permutation = in.Integers('(', ')');
    } else {
      in.MoveTo(end);
      // Which XLA wants written out.
      const int64_t rank = std::ssize(array.iota_dimensions);
      if (rank > 1) array.iota_permutation = IotaDims(rank);
    }
  } else {
    do {
      array.devices.push_back(in.Integer());
    } while (in.Take(','));
  }
  if (const absl::Status status = CheckDeviceArray(array); !status.ok()) {
    in.Fail(in.Since(start), std::string(status.message()));
  }
  return array;
}

bool SkipMesh(Scanner& in) {
  if (!in.TakeWord("mesh") && !in.TakeWord("maximal_mesh")) return false;
  in.Balanced('[');
  const char* end = in.position();
  if (in.Take(',') && in.TakeWord("device_ids")) {
    in.Expect('=');
    in.Balanced('(');
  } else {
    in.MoveTo(end);
  }
  return true;
}

std::vector<bool> ReadBools(Scanner& in) {
  if (in.Peek() != '{') return {in.Bool()};
  std::vector<bool> values;
  in.List('{', '}', [&] { values.push_back(IsDigit(in.Peek()) ? in.Integer() != 0 : in.Bool()); });
  return values;
}

}  // namespace hloscope
