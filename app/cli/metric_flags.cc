#include "app/cli/metric_flags.h"

#include <ostream>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>

#include "core/base/status_macros.h"

namespace hloscope {

void MetricFlags::Declare(CLI::App& app, const std::string& purpose) {
  std::vector<std::string> names;
  for (const MetricInfo& info : AllMetrics()) names.emplace_back(info.name);
  app.add_option("--by", by_, purpose)->check(CLI::IsMember(names))->type_name("METRIC");
  app.add_option("--profile", profile_, "An *.xplane.pb or *.trace.json.gz with measured times")
      ->type_name("FILE");
}

std::optional<MetricKind> MetricFlags::kind() const {
  return by_.empty() && profile_ ? MetricKind::kTime : ParseMetric(by_);
}

absl::StatusOr<std::shared_ptr<const Profile>> MetricFlags::ReadProfile() const {
  if (!profile_) return nullptr;
  HLOSCOPE_ASSIGN_OR_RETURN(Profile profile, ReadProfileFile(*profile_));
  return std::make_shared<const Profile>(std::move(profile));
}

}  // namespace hloscope
