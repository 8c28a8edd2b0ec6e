#include "core/io/reports/reports.h"

#include <optional>
#include <system_error>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/io/gzip.h"
#include "core/io/proto/hlo_proto.h"
#include "core/io/text/saved_text.h"

namespace hloscope {
namespace {

absl::StatusOr<std::string> ReadInflated(const std::filesystem::path& path) {
  HLOSCOPE_ASSIGN_OR_RETURN(std::string contents, ReadFile(path));
  return IsGzip(contents) ? Gunzip(contents) : std::move(contents);
}

absl::Status ReadFromInside(const std::filesystem::path& path, Reports& reports) {
  HLOSCOPE_ASSIGN_OR_RETURN(const std::string contents, ReadInflated(path));
  absl::string_view hlo_proto;
  if (IsProfile(contents)) {
    HLOSCOPE_ASSIGN_OR_RETURN(Profile profile, ReadProfile(path.filename().string(), contents));
    reports.profile = std::make_shared<const Profile>(std::move(profile));
    hlo_proto = reports.profile->MainModule();
  } else {
    hlo_proto = BinaryHloProtoIn(contents);
  }
  HLOSCOPE_ASSIGN_OR_RETURN(std::optional<BufferAssignment> buffers,
                            ReadBufferAssignmentProto(hlo_proto));
  if (buffers) reports.buffers = std::make_shared<const BufferAssignment>(*std::move(buffers));
  return absl::OkStatus();
}

absl::Status ReadFromText(const std::filesystem::path& path, Reports& reports) {
  HLOSCOPE_ASSIGN_OR_RETURN(std::string text, ReadInflated(path));
  MendLineEnds(text);
  HLOSCOPE_ASSIGN_OR_RETURN(BufferAssignment buffers,
                            ParseBufferAssignment(WithoutByteOrderMark(text)));
  reports.buffers = std::make_shared<const BufferAssignment>(std::move(buffers));
  return absl::OkStatus();
}

}  // namespace

Reports ReadReportsOf(const std::filesystem::path& module_path) {
  Reports reports;
  const auto read = [&](const std::filesystem::path& path, auto reader) {
    // A pipe has been read already, and would not give its contents again.
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return;
    if (const absl::Status status = reader(path, reports); !status.ok()) {
      reports.warnings.push_back(absl::StrCat(path.string(), ": ", status.message()));
    }
  };
  absl::string_view stem = module_path.native();
  absl::ConsumeSuffix(&stem, ".gz");
  if (!absl::ConsumeSuffix(&stem, ".txt") && !absl::ConsumeSuffix(&stem, ".hlo")) {
    read(module_path, ReadFromInside);
    absl::ConsumeSuffix(&stem, ".hlo.pb");
  }
  for (const char* ending : {"-buffer-assignment.txt", "-buffer-assignment.txt.gz"}) {
    if (reports.buffers == nullptr) read(absl::StrCat(stem, ending), ReadFromText);
  }
  return reports;
}

}  // namespace hloscope
