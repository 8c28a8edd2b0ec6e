#include "core/io/gzip.h"

#include <zlib.h>

#include <absl/functional/function_ref.h>
#include <absl/strings/match.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

// Gives each block to `take`, for as long as that returns true.
absl::Status Inflate(absl::string_view contents, absl::FunctionRef<bool(absl::string_view)> take) {
  constexpr int kGzipWindowBits = MAX_WBITS + 16;
  z_stream stream = {};
  int result = inflateInit2(&stream, kGzipWindowBits);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(contents.data()));
  stream.avail_in = static_cast<uInt>(contents.size());
  std::string block(size_t{1} << 18, 0);
  while (result == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = static_cast<uInt>(block.size());
    result = inflate(&stream, Z_NO_FLUSH);
    if (!take({block.data(), block.size() - stream.avail_out})) break;
    // Another member may follow, or the zeros that a tape or a block device pads with.
    const absl::string_view rest = contents.substr(contents.size() - stream.avail_in);
    if (result == Z_STREAM_END && rest.find_first_not_of('\0') != rest.npos)
      result = inflateReset(&stream);
  }
  inflateEnd(&stream);
  return result >= Z_OK ? absl::OkStatus() : Invalid("the gzip data is truncated or damaged");
}

}  // namespace

bool IsGzip(absl::string_view contents) { return absl::StartsWith(contents, "\x1F\x8B"); }

absl::StatusOr<std::string> Gunzip(absl::string_view contents, int64_t max_bytes) {
  // Measuring first makes a small file that would fill the memory cost none.
  int64_t size = 0;
  HLOSCOPE_RETURN_IF_ERROR(Inflate(
      contents, [&](absl::string_view block) { return (size += std::ssize(block)) <= max_bytes; }));
  if (size > max_bytes) {
    return Invalid("decompressed, the file is over the input limit of %s",
                   HumanBytes(static_cast<double>(max_bytes)));
  }
  std::string whole;
  whole.reserve(size);
  HLOSCOPE_RETURN_IF_ERROR(Inflate(contents, [&](absl::string_view block) {
    whole.append(block.data(), block.size());
    return true;
  }));
  return whole;
}

}  // namespace hloscope
