#include "core/picture/label.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include "core/base/wording.h"
#include "core/io/text/printer.h"
#include "core/ir/computation.h"
#include "core/ir/library/library_call.h"

namespace hloscope {
namespace {

constexpr size_t kMaxName = 22;
constexpr size_t kMaxRepeatedOpcode = 12;
constexpr size_t kMaxDetail = 20;
constexpr size_t kMaxSummary = 40;  // Of what a library call does.
constexpr size_t kMaxShape = 38;
constexpr size_t kTupleBudget = 22;  // Elements are listed until they pass this.
constexpr size_t kShortTuple = 28;   // Likewise, of a tuple that has only a few.
constexpr size_t kMaxTooltip = 240;
constexpr int64_t kMaxElementsShown = 4;

// The length of the printable character that `text` starts with, or 0 if there is none.
size_t CharacterLength(absl::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return absl::ascii_isprint(first) ? 1 : 0;
  const size_t length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
  if (first < 0xC2 || first > 0xF4 || text.size() < length) return 0;
  char32_t code = first & (0xFF >> (length + 1));
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3F);
  }
  constexpr char32_t kLeast[] = {0, 0, 0xA0, 0x800, 0x10000};
  const bool reserved = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
  return code >= kLeast[length] && code <= 0x10FFFF && !reserved ? length : 0;
}

std::string ArrayText(const Shape& shape, bool with_layout) {
  std::string text;
  shape.AppendTo(text, with_layout);
  return text;
}

void AppendBrief(const Shape& shape, size_t budget, std::string& out) {
  if (!shape.is_tuple()) {
    shape.AppendTo(out, shape.layout() && !EqualInMemory(shape, shape.WithoutLayouts()));
    return;
  }
  out += '(';
  for (int64_t i = 0; i < shape.tuple_size(); ++i) {
    if (i > 0) out += ", ";
    const size_t end = out.size();
    if (end < budget) AppendBrief(shape.element(i), budget, out);
    if (end >= budget || (i > 0 && out.size() > budget + 3)) {
      out.resize(end);
      absl::StrAppend(&out, "+", shape.tuple_size() - i, " more");
      break;
    }
  }
  out += ')';
}

// Of two tuples of different sizes, the elements of one that the other lacks.
std::string OwnElements(const Shape& tuple, const Shape& other) {
  const absl::Span<const Shape> mine = tuple.elements();
  const absl::Span<const Shape> theirs = other.elements();
  const auto [first, their_first] = absl::c_mismatch(mine, theirs);
  const auto end = std::mismatch(mine.rbegin(), std::make_reverse_iterator(first), theirs.rbegin(),
                                 std::make_reverse_iterator(their_first))
                       .first.base();
  if (first == end) return absl::StrCat("(", Count(tuple.tuple_size(), "element"), ")");
  return absl::StrCat(first == mine.begin() ? "(" : "(…, ", first - mine.begin(), ": ",
                      BriefShape(*first),
                      end - first > 1 ? absl::StrCat(", +", end - first - 1, " more") : "",
                      end == mine.end() ? ")" : ", …)");
}

std::string ValueText(const HloInstruction& constant) {
  const Literal* literal = constant.literal();
  if (literal == nullptr || !literal->shape().is_array()) return "";
  if (literal->element_count() > kMaxElementsShown) return "";
  if (literal->shape().is_scalar()) return PrintElement(*literal, 0);
  std::vector<std::string> elements;
  for (int64_t i = 0; i < literal->element_count(); ++i) {
    elements.push_back(PrintElement(*literal, i));
  }
  return absl::StrCat("{", absl::StrJoin(elements, ","), "}");
}

// The one op of a computation such as (a, b) -> a + b. Empty for any other.
std::string ReducerWord(const HloComputation& reducer) {
  const HloInstruction* root = reducer.root();
  if (root == nullptr || root->operand_count() != 2) return "";
  if (root->operand(0) == root->operand(1)) return "";
  for (const HloInstruction* operand : root->operands()) {
    if (operand->opcode() != Opcode::kParameter) return "";
  }
  if (root->opcode() == Opcode::kMaximum) return "max";
  if (root->opcode() == Opcode::kMinimum) return "min";
  return std::string(root->opcode_spelling());
}

// The heaviest op inside, if one stands out, or else the kind.
std::string FusionWord(const HloInstruction& fusion) {
  for (const OpCategory category : {OpCategory::kContraction, OpCategory::kReduction}) {
    for (const HloComputation* body : fusion.callees()) {
      for (const HloInstruction* inside : body->instructions()) {
        if (Info(inside->opcode()).category == category)
          return std::string(inside->opcode_spelling());
      }
    }
  }
  return SpellingOf(fusion.attributes<FusionAttributes>().kind);
}

std::string DetailOf(const HloInstruction& instruction) {
  switch (instruction.opcode()) {
    case Opcode::kParameter:
      return absl::StrCat(instruction.parameter_number());
    case Opcode::kGetTupleElement:
      return absl::StrCat(instruction.tuple_index());
    case Opcode::kConstant:
      return ValueText(instruction);
    case Opcode::kCompare:
      return SpellingOf(instruction.attributes<CompareAttributes>().direction);
    case Opcode::kFusion:
      return FusionWord(instruction);
    case Opcode::kCustomCall:
      if (const auto call = ReadLibraryCall(instruction); call.ok()) return call->summary;
      return instruction.attributes<CustomCallAttributes>().target;
    default:
      break;
  }
  if (instruction.callees().size() != 1) return "";
  if (instruction.opcode() == Opcode::kCall) return instruction.callee()->name();
  return Info(instruction.opcode()).callees == Callees::kToApply
             ? ReducerWord(*instruction.callee())
             : "";
}

}  // namespace

std::string Elide(absl::string_view text, size_t limit) {
  if (text.size() <= limit && absl::c_all_of(text, absl::ascii_isprint)) return std::string(text);
  std::vector<absl::string_view> characters;
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    characters.push_back(length > 0 ? text.substr(0, length) : "\uFFFD");
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  if (characters.size() > limit && limit > 0) {
    const auto gap =
        characters.erase(characters.begin() + limit / 2, characters.end() - (limit - 1) / 2);
    characters.insert(gap, "…");
  }
  return absl::StrJoin(characters, "");
}

std::string BriefShape(const Shape& shape) {
  std::string text;
  AppendBrief(shape, shape.LeafCount() <= kMaxElementsShown ? kShortTuple : kTupleBudget, text);
  return Elide(text, kMaxShape);
}

ShapeChangeText DescribeShapeChange(const Shape& before, const Shape& after) {
  const Shape* was = &before;
  const Shape* is = &after;
  std::string opening;
  std::string closing;
  while (was->is_tuple() && is->is_tuple() && was->tuple_size() == is->tuple_size()) {
    const auto index =
        absl::c_mismatch(was->elements(), is->elements()).first - was->elements().begin();
    if (index == was->tuple_size()) break;
    absl::StrAppend(&opening, index > 0 ? "(…, " : "(", index, ": ");
    closing.insert(0, index + 1 < was->tuple_size() ? ", …)" : ")");
    was = &was->element(index);
    is = &is->element(index);
  }
  const bool with_layout = EqualIgnoringLayout(*was, *is);
  const bool is_resized = was->is_tuple() && is->is_tuple();
  if (std::max(before.LeafCount(), after.LeafCount()) <= kMaxElementsShown) {
    ShapeChangeText whole = {ArrayText(before, with_layout), ArrayText(after, with_layout)};
    if (std::max(whole.before.size(), whole.after.size()) <=
        (is_resized ? kMaxShape : kTupleBudget))
      return whole;
  }
  const auto part = [&](const Shape& shape, const Shape& other) {
    const std::string text = is_resized         ? OwnElements(shape, other)
                             : shape.is_tuple() ? BriefShape(shape)
                                                : ArrayText(shape, with_layout);
    return Elide(absl::StrCat(opening, text, closing), kMaxShape + 8);
  };
  return {part(*was, *is), part(*is, *was)};
}

Label LabelOf(const HloInstruction& instruction) {
  // "get-tuple-element.724" would make a box twice as wide to say its opcode again.
  absl::string_view number = instruction.name();
  const bool repeats = instruction.opcode_spelling().size() > kMaxRepeatedOpcode &&
                       absl::ConsumePrefix(&number, instruction.opcode_spelling()) &&
                       !number.empty();
  const std::string name =
      repeats ? "…" + Elide(absl::StripPrefix(number, "."), kMaxName) : BriefName(instruction);
  return {
      .opcode = Elide(instruction.opcode_spelling(), kMaxShape),
      .detail = Elide(DetailOf(instruction), IsLibraryCall(instruction) ? kMaxSummary : kMaxDetail),
      .name = absl::StrCat(instruction.is_root() ? "ROOT " : "", name),
      .shape = BriefShape(instruction.shape()),
      .enterable = !instruction.callees().empty()};
}

std::string ChipText(const HloInstruction& instruction) {
  const auto value_or_shape = [](const HloInstruction& constant) {
    const std::string value = ValueText(constant);
    return value.empty() ? BriefShape(constant.shape()) : Elide(value, kMaxDetail);
  };
  switch (instruction.opcode()) {
    case Opcode::kConstant:
      return absl::StrCat("constant ", value_or_shape(instruction));
    case Opcode::kBroadcast:
      return absl::StrCat("broadcast ", value_or_shape(*instruction.operand(0)));
    case Opcode::kGetTupleElement:
      return absl::StrCat(BriefName(*instruction.operand(0)), "[", instruction.tuple_index(), "]");
    default:
      return absl::StrCat(BriefName(instruction), " ",
                          Elide(BriefShape(instruction.shape()), kMaxName));
  }
}

std::string UnusedText(const HloInstruction& first, size_t more) {
  return absl::StrCat("and ", GroupDigits(static_cast<int64_t>(more)), " more unused ",
                      first.opcode() == Opcode::kParameter ? "parameters" : "elements");
}

std::string BriefName(const HloInstruction& instruction) {
  return Elide(instruction.name(), kMaxName);
}

std::string Tooltip(const HloInstruction& instruction) {
  std::string text = Elide(PrintInstruction(instruction, PrintOptions::Brief()), kMaxTooltip);
  const std::string& scope = instruction.metadata().op_name;
  if (!scope.empty()) absl::StrAppend(&text, "\n", Elide(scope, kMaxTooltip));
  return text;
}

}  // namespace hloscope
