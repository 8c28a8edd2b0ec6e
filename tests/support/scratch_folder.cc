#include "tests/support/scratch_folder.h"

#include <cstdlib>
#include <stdexcept>

#include "core/base/file.h"
#include "tests/support/hlo.h"

namespace hloscope {

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "hloscope-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() { std::filesystem::remove_all(path_); }

std::string ScratchFolder::Path(absl::string_view name) const { return path_ / std::string(name); }

std::string ScratchFolder::Write(absl::string_view name, absl::string_view contents) const {
  Must(WriteFileAtomically(Path(name), contents));
  return Path(name);
}

std::string ScratchFolder::Read(absl::string_view name) const { return Must(ReadFile(Path(name))); }

}  // namespace hloscope
