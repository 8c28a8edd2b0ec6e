#include "app/cli/verdict_output.h"

#include <ostream>

#include <nlohmann/json.hpp>

namespace hloscope {

Json ToJson(const Verdict::Witness& witness) {
  return {{"input", witness.input},
          {"given", witness.is_given},
          {"rounding", witness.is_rounding},
          {"output", witness.output ? Json(*witness.output) : Json()},
          {"element", witness.element}};
}

Json ToJson(absl::Span<const Verdict::Places::Unchecked> places) {
  Json list = Json::array();
  for (const auto& place : places)
    list.push_back({{"instruction", place.name}, {"reason", place.reason}});
  return list;
}

void PrintUnchecked(absl::Span<const Verdict::Places::Unchecked> places, std::ostream& out) {
  constexpr size_t kMostListed = 10;
  for (const auto& place : places.subspan(0, kMostListed)) {
    out << "  not checked: %" << place.name << ": " << place.reason << '\n';
  }
  if (places.size() > kMostListed) {
    out << "  and " << places.size() - kMostListed << " more, which --json lists\n";
  }
}

Json ToJson(const Verdict& verdict) {
  Json answer = {{"outcome", std::string(Spelling(verdict.outcome))},
                 {"summary", verdict.summary},
                 {"detail", verdict.detail}};
  if (verdict.witness) answer["witness"] = ToJson(*verdict.witness);
  if (const auto& places = verdict.places) {
    answer["places"] = {{"checked", places->checked},
                        {"total", places->total},
                        {"unchecked", ToJson(places->unchecked)}};
  }
  return answer;
}

void PrintVerdict(const Verdict& verdict, std::ostream& out) {
  out << "check: " << verdict.summary << '\n';
  if (!verdict.detail.empty()) out << verdict.detail << '\n';
  if (verdict.places) PrintUnchecked(verdict.places->unchecked, out);
}

}  // namespace hloscope
