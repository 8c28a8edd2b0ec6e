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
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/base/limits.h"
#include "core/base/status_macros.h"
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

bool WriteAll(int descriptor, absl::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = write(descriptor, contents.data(), contents.size());
    if (count < 0 && errno != EINTR) return false;
    contents.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

bool IsOpenAs(int descriptor, const struct stat& file) {
  struct stat open = {};
  return fstat(descriptor, &open) == 0 && open.st_dev == file.st_dev && open.st_ino == file.st_ino;
}

// Through symbolic links, it is the target that is written, whether or not that exists yet.
std::filesystem::path BehindLinks(std::filesystem::path path) {
  std::error_code ignored;
  path = std::filesystem::absolute(path, ignored);
  while (std::filesystem::is_symlink(path, ignored)) {
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  }
  return path;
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
  if (descriptor_ >= 0) close(descriptor_);
  if (has_name_) std::remove(temporary_.c_str());
}

absl::Status PendingFile::Write(const std::filesystem::path& path, absl::string_view contents) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT) return SystemError("write", path);
  // A device, a pipe or the log behind /dev/stdout must not be renamed over.
  if (exists &&
      (!S_ISREG(old.st_mode) || IsOpenAs(STDOUT_FILENO, old) || IsOpenAs(STDERR_FILENO, old))) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    return descriptor_ >= 0 && WriteAll(descriptor_, contents) ? absl::OkStatus()
                                                               : SystemError("write", path);
  }

  path_ = path;
  target_ = BehindLinks(path);
  temporary_ = target_.parent_path() / absl::StrCat(".hloscope-", std::random_device()());
  descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {  // Network file systems have no files without a name.
    descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    has_name_ = descriptor_ >= 0;
  }
  if (descriptor_ < 0) return SystemError("write", path);
  if (exists) fchmod(descriptor_, old.st_mode);
  if (!WriteAll(descriptor_, contents) || fsync(descriptor_) != 0)
    return SystemError("write", path);
  constexpr int kManyDescriptors = 256;  // A process may have only so many open.
  return descriptor_ < kManyDescriptors ? absl::OkStatus() : CloseAsTemporary();
}

absl::Status PendingFile::CloseAsTemporary() {
  has_name_ = has_name_ || linkat(AT_FDCWD, absl::StrCat("/proc/self/fd/", descriptor_).c_str(),
                                  AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (!has_name_) return SystemError("write", path_);
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  return absl::OkStatus();
}

absl::Status PendingFile::Commit() {
  if (target_.empty()) return absl::OkStatus();
  HLOSCOPE_RETURN_IF_ERROR(CloseAsTemporary());
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) return SystemError("write", path_);
  has_name_ = false;
  return absl::OkStatus();
}

}  // namespace hloscope
