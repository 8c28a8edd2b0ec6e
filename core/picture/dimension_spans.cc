#include "core/picture/dimension_spans.h"

#include <algorithm>
#include <string>

#include <absl/strings/match.h>

namespace hloscope {

std::vector<DimensionSpan> DimensionSpans(absl::string_view text, const HloInstruction& op,
                                          const ShapeIndex& part) {
  std::vector<DimensionSpan> spans;
  size_t at = 0;
  op.shape().Subshape(part).ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
    if (at >= text.size()) return;
    const std::string printed = leaf.ToStringWithoutLayout();
    const size_t open = std::min(text.find('[', at), text.size());
    const bool is_next = !absl::StrContains(text.substr(at, open - at), "…") &&
                         absl::StartsWith(text.substr(open), printed.substr(printed.find('[')));
    at = is_next ? open + 1 : text.size();
    for (int64_t d = 0; is_next && d < leaf.rank(); ++d) {
      const size_t end = text.find_first_of(",]", at);
      spans.push_back({{op.id(), Joined({part, index}), d}, at, end});
      at = end + 1;
    }
  });
  return spans;
}

}  // namespace hloscope
