#include "core/analysis/map/parameter_names.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "core/analysis/map/op_words.h"

namespace hloscope {

std::vector<absl::string_view> ParameterName(const HloInstruction& parameter) {
  constexpr absl::string_view kMadeUp[] = {"Arg", "arg", "p", "param", "parameter"};
  const absl::string_view op_name = parameter.metadata().op_name;
  const bool is_authors = !op_name.empty() && !absl::StartsWith(op_name, "xla__");
  std::vector<absl::string_view> parts;
  for (const absl::string_view piece :
       absl::StrSplit(is_authors ? op_name : absl::string_view(parameter.name()),
                      absl::ByAnyChar("[]'\"./\\"))) {
    // An instruction's name has underscores where the author's had brackets and quotes.
    for (absl::string_view part : absl::StrSplit(piece, "__")) {
      part = Stem(part);
      if (!part.empty()) parts.push_back(part.substr(part.find_first_not_of('_')));
    }
  }
  if (parts.size() == 1 && absl::c_linear_search(kMadeUp, parts.front())) parts.clear();
  return parts;
}

}  // namespace hloscope
