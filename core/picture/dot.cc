#include "core/picture/dot.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "core/picture/label.h"
#include "core/picture/style.h"
#include "core/picture/styled_box.h"

namespace hloscope {
namespace {

constexpr size_t kMaxDotName = 200;
// Graphviz refuses a quoted string of over 16 KiB, so a label is written as a sum of its lines.
constexpr absl::string_view kNextLine = "\\l\" + \"";

// Within quotes, Graphviz gives a meaning to backslashes and to HTML entities.
std::string EscapeDot(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}, {"\n", "\\n"}});
}

std::string Quoted(Color color) {
  return absl::StrFormat("\"#%06x\"", static_cast<uint32_t>(color));
}

void AppendNode(const Picture& picture, int32_t vertex, std::string& out) {
  const Graph& graph = picture.graph();
  const HloInstruction& instruction = graph[vertex].any();
  const Label label = LabelOf(instruction);
  absl::StrAppend(
      &out, "  n", vertex, " [label=\"", EscapeDot(label.opcode), label.detail.empty() ? "" : " ",
      EscapeDot(label.detail), kNextLine, instruction.is_root() ? "ROOT %" : "%",
      EscapeDot(Elide(instruction.name(), kMaxDotName)), kNextLine, EscapeDot(label.shape));
  for (const Link& link : graph.inputs(vertex)) {
    const Form form = picture.form(link.from);
    if (form == Form::kBox) continue;
    const HloInstruction& operand = graph[link.from].any();
    absl::StrAppend(&out, kNextLine,
                    link.operand == Link::kControl ? "after " : absl::StrCat(link.operand, ": "),
                    EscapeDot(form == Form::kChip ? ChipText(operand) : BriefName(operand)));
  }
  if (const size_t more = picture.UnusedWith(vertex).size(); more > 0)
    absl::StrAppend(&out, kNextLine, UnusedText(instruction, more));
  const Palette& palette = Palette::Light();
  absl::StrAppend(&out, "\\l\", tooltip=\"", EscapeDot(Tooltip(instruction)),
                  "\", color=", Quoted(palette.Of(Info(instruction.opcode()).category)),
                  ", fillcolor=", Quoted(palette.Of(RoleOf(graph[vertex].state)).fill), "];\n");
}

void AppendEdge(const Picture& picture, const Link& link, std::string& out) {
  const HloInstruction& user = picture.graph()[link.to].any();
  absl::StrAppend(&out, "  n", link.from, " -> n", link.to);
  if (link.operand == Link::kControl) {
    out += " [style=dashed]";
  } else if (user.operand_count() > 1 && !IsCommutative(user.opcode())) {
    absl::StrAppend(&out, " [headlabel=", link.operand, "]");
  }
  if (picture.is_diff() && link.sides != kBothSides) {
    const Role role = link.sides == kAfterSide ? Role::kAdded : Role::kRemoved;
    absl::StrAppend(&out, " [color=", Quoted(Palette::Light().Of(role).ink), "]");
  }
  out += ";\n";
}

}  // namespace

std::string WriteDot(const Picture& picture) {
  std::string out = absl::StrCat(
      "digraph hlo {\n"
      "  node [shape=box, style=\"rounded,filled\", fontname=monospace, fontsize=10];\n"
      "  edge [fontname=monospace, fontsize=8, color=",
      Quoted(Palette::Light().edge), "];\n");
  for (const Section& section : picture.sections()) {
    for (const int32_t vertex : section.vertices) {
      AppendNode(picture, vertex, out);
      for (const Link& link : picture.graph().inputs(vertex)) {
        if (picture.form(link.from) == Form::kBox) AppendEdge(picture, link, out);
      }
    }
  }
  return out + "}\n";
}

}  // namespace hloscope
