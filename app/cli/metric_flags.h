#pragma once

#include <memory>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "app/cli/command.h"
#include "core/analysis/metric/metric.h"

namespace hloscope {

// --by and --profile.
class MetricFlags {
 public:
  void Declare(CLI::App& app, const std::string& purpose);

  // The one that --by names; with a profile alone, time.
  std::optional<MetricKind> kind() const;
  // Null if none is named.
  absl::StatusOr<std::shared_ptr<const Profile>> ReadProfile() const;

 private:
  std::string by_;
  std::optional<std::string> profile_;
};

}  // namespace hloscope
