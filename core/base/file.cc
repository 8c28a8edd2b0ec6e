#include "core/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include <absl/strings/str_cat.h>

#include "core/base/limits.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

absl::Status SystemError(absl::string_view action, const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return absl::UnavailableError(absl::StrCat("cannot ", action, " ", path.string(), ": ", cause));
}

absl::Status TooLarge(const std::filesystem::path& path) {
  return absl::ResourceExhaustedError(
      absl::StrCat(path.string(), " is over the input limit of ", HumanBytes(kMaxInputBytes)));
}

bool WriteAll(std::FILE* file, absl::string_view contents) {
  return std::fwrite(contents.data(), 1, contents.size(), file) == contents.size() &&
         std::fflush(file) == 0;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  const File file(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"));
  struct stat info = {};
  if (!file || fstat(fileno(file.get()), &info) != 0) return SystemError("read", path);
  if (info.st_size > kMaxInputBytes) return TooLarge(path);

  // A pipe has no size, so it is read in blocks.
  const size_t block = std::max<size_t>(info.st_size + 1, 1 << 16);
  std::string contents;
  while (!std::feof(file.get())) {
    const size_t size = contents.size();
    contents.resize(size + block);
    contents.resize(size + std::fread(contents.data() + size, 1, block, file.get()));
    if (std::ferror(file.get())) return SystemError("read", path);
    if (contents.size() > kMaxInputBytes) return TooLarge(path);
  }
  return contents;
}

absl::Status WriteFileAtomically(const std::filesystem::path& path, absl::string_view contents) {
  PendingFile file;
  const absl::Status written = file.Write(path, contents);
  return written.ok() ? file.Commit() : written;
}

PendingFile::~PendingFile() {
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

absl::Status PendingFile::Write(const std::filesystem::path& path, absl::string_view contents) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  // A device, a pipe or the log behind /dev/stdout must not be renamed over.
  if (exists && (!S_ISREG(old.st_mode) || path == "/dev/stdout" || path == "/dev/stderr")) {
    const File file(std::fopen(path.c_str(), "abe"));
    return file && WriteAll(file.get(), contents) ? absl::OkStatus() : SystemError("write", path);
  }
  if (exists && access(path.c_str(), W_OK) != 0) return SystemError("write", path);

  // Through a symbolic link, it is the target that is replaced.
  std::error_code error;
  path_ = path;
  target_ = std::filesystem::weakly_canonical(path, error);
  const std::filesystem::path temporary =
      target_.parent_path() / absl::StrCat(".hloscope-", std::random_device()());
  const File file(error ? nullptr : std::fopen(temporary.c_str(), "wbxe"));
  if (!file) return SystemError("write", path);
  temporary_ = temporary;
  if (exists) fchmod(fileno(file.get()), old.st_mode);
  if (WriteAll(file.get(), contents) && fsync(fileno(file.get())) == 0) return absl::OkStatus();
  return SystemError("write", path);
}

absl::Status PendingFile::Commit() {
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    return SystemError("write", path_);
  }
  temporary_.clear();
  return absl::OkStatus();
}

}  // namespace hloscope
