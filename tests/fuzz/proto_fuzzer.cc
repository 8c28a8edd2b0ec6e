#include "core/io/proto/hlo_proto.h"
#include "tests/fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view contents = hloscope::AsText(data, size);
  if (!hloscope::IsHloProto(contents)) return 0;
  absl::StatusOr<hloscope::ProtoContents> read = hloscope::ReadHloProto(contents);
  if (read.ok()) hloscope::Exercise(std::move(read->module));
  return 0;
}
