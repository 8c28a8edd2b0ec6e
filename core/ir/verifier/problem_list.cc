#include "core/ir/verifier/problem_list.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

namespace hloscope::verifier {

void ProblemList::Add(const HloInstruction* instruction, absl::string_view message) {
  const std::vector<std::string> lines = absl::StrSplit(message, '\n');
  Diagnostic problem{.message = lines.front(), .notes = {lines.begin() + 1, lines.end()}};
  if (instruction != nullptr) {
    problem.message =
        absl::StrCat(instruction->opcode_spelling(), " ", instruction->Ref(), " ", lines.front());
    problem.span = instruction->span();
    problem.instruction = instruction->id();
  }
  problems_.push_back(std::move(problem));
}

}  // namespace hloscope::verifier
