#include "app/cli/verdict_output.h"

#include <ostream>

#include <nlohmann/json.hpp>

namespace hloscope {

Json ToJson(const Verdict::Witness& witness) {
  return {{"input", witness.input},
          {"given", witness.is_given},
          {"rounding", witness.is_rounding},
          {"output", witness.output ? Json(*witness.output) : Json()},
          {"element", std::vector<int64_t>(witness.element.begin(), witness.element.end())}};
}

Json ToJson(const Verdict& verdict) {
  Json answer = {{"outcome", std::string(Spelling(verdict.outcome))},
                 {"summary", verdict.summary},
                 {"detail", verdict.detail}};
  if (verdict.witness) answer["witness"] = ToJson(*verdict.witness);
  return answer;
}

void PrintVerdict(const Verdict& verdict, std::ostream& out) {
  out << "check: " << verdict.summary << '\n';
  if (!verdict.detail.empty()) out << verdict.detail << '\n';
}

}  // namespace hloscope
