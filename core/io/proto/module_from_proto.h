#pragma once

#include <absl/status/statusor.h>

#include "core/io/proto/hlo_proto.h"
#include "proto/module.pb.h"

namespace hloscope {

absl::StatusOr<ProtoContents> ReadModuleProto(const wire::HloModuleProto& proto);

}  // namespace hloscope
