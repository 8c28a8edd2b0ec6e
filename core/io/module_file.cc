#include "core/io/module_file.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "core/base/file.h"
#include "core/io/gzip.h"
#include "core/io/proto/hlo_proto.h"
#include "core/io/reports/profile.h"
#include "core/io/text/excerpts.h"
#include "core/io/text/parser.h"
#include "core/io/text/saved_text.h"

namespace hloscope {
namespace {

ModuleFile Unreadable(std::string name, absl::string_view message,
                      std::vector<std::string> notes = {}) {
  return {.name = std::move(name),
          .diagnostics = {{.message = std::string(message), .notes = std::move(notes)}},
          .unreadable = true};
}

bool StartsLikeText(absl::string_view contents) {
  return absl::c_none_of(contents.substr(0, 1024), [](unsigned char c) {
    return c < ' ' && c != '\x1B' && !absl::ascii_isspace(c);
  });
}

// Says what contents that failed to read are instead, if they are not even text.
std::optional<ModuleFile> ExplainBinary(const std::string& name, absl::string_view contents) {
  const auto starts = [&](absl::string_view magic) { return absl::StartsWith(contents, magic); };
  if (starts("\xFF\xFE") || starts("\xFE\xFF")) {
    return Unreadable(name, "the file is UTF-16 text, and HLO is read as UTF-8",
                      {"save it as UTF-8, or convert it with: iconv -f UTF-16 -t UTF-8"});
  }
  if (starts("ML\xEFR")) {
    return Unreadable(name, "this is StableHLO or other MLIR bytecode, not HLO",
                      {"convert it with XLA's hlo-translate --mlir-to-hlo"});
  }
  if (starts("\x93NUMPY")) return Unreadable(name, "this is a numpy array, not a module");
  if (starts("PK\x03\x04")) return Unreadable(name, "this is a zip archive; unpack it first");
  // A log may have any bytes around its module.
  if (StartsLikeText(contents) || absl::StrContains(contents, "HloModule ")) return std::nullopt;
  return Unreadable(name, "this is a binary file, and not an HLO proto",
                    {"hloscope reads HLO text, HloModuleProto, HloProto and HLO snapshots"});
}

ModuleFile ReadOne(const std::string& name, std::string contents, int32_t first_line) {
  ModuleFile file{.name = name, .first_line = first_line};
  if (IsProfile(contents)) {
    const absl::StatusOr<Profile> profile = ReadProfile(name, contents);
    if (!profile.ok()) return Unreadable(name, profile.status().message());
    if (profile->MainModule().empty()) {
      return Unreadable(name, "this profile does not hold its module",
                        {"open the module, or its dump folder, together with the profile"});
    }
    contents = std::string(profile->MainModule());
  }
  if (IsHloProto(contents)) {
    absl::StatusOr<ProtoContents> proto = ReadHloProto(contents);
    if (!proto.ok()) return Unreadable(name, proto.status().message());
    file.module = std::move(proto->module);
    file.arguments = std::move(proto->arguments);
    file.result = std::move(proto->result);
    for (std::string& warning : proto->warnings) {
      file.diagnostics.push_back({.severity = Severity::kWarning, .message = std::move(warning)});
    }
    return file;
  }
  ParseResult result = ParseModule(contents, first_line);
  if (result.module == nullptr) {
    if (std::optional<ModuleFile> binary = ExplainBinary(name, contents)) return *std::move(binary);
  }
  file.text = std::move(contents);
  file.module = std::move(result.module);
  file.diagnostics = std::move(result.diagnostics);
  file.unreadable = result.is_something_else;
  return file;
}

struct Part {
  absl::string_view text;
  int32_t first_line = 1;
};

// What lies between `// -----` lines, less the parts that are only comments.
std::vector<Part> Split(absl::string_view text) {
  std::vector<Part> parts;
  Part part{text.substr(0, 0)};
  bool has_content = false;
  int32_t line_number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++line_number;
    const absl::string_view bare = absl::StripAsciiWhitespace(line);
    if (bare == "// -----") {
      if (std::exchange(has_content, false)) parts.push_back(part);
      part = {text.substr(std::min<size_t>(line.end() - text.begin() + 1, text.size()), 0),
              line_number + 1};
    } else {
      part.text = {part.text.begin(), static_cast<size_t>(line.end() - part.text.begin())};
      has_content |= !bare.empty() && !absl::StartsWith(bare, "//") && bare[0] != '#';
    }
  }
  if (has_content) parts.push_back(part);
  return parts;
}

// For text that does not read as it is. Empty if it holds no HLO among other things.
std::vector<ModuleFile> ReadExcerpts(const std::string& name, absl::string_view text,
                                     bool by_writer) {
  std::vector<Excerpt> excerpts = FindExcerpts(text, by_writer);
  std::vector<ModuleFile> files;
  for (Excerpt& excerpt : excerpts) {
    ModuleFile& file =
        files.emplace_back(ReadOne(name, std::move(excerpt.text), excerpt.first_line));
    file.part = static_cast<int>(files.size()) - 1;
    file.part_count = static_cast<int>(excerpts.size());
    file.text = std::string(excerpt.lines);  // Messages quote them as they are.
    if (file.module == nullptr || excerpts.size() > 1) continue;
    file.diagnostics.push_back(
        {.severity = Severity::kWarning,
         .message = excerpt.first_line == excerpt.last_line
                        ? absl::StrCat("only the HLO on line ", excerpt.first_line, " is read")
                        : absl::StrCat("only the HLO on lines ", excerpt.first_line, " to ",
                                       excerpt.last_line, " is read")});
  }
  return files;
}

std::vector<ModuleFile> ReadFromLog(const std::string& name, absl::string_view text) {
  const auto all_read = [](const std::vector<ModuleFile>& files) {
    return absl::c_all_of(files, [](const ModuleFile& file) { return file.module != nullptr; });
  };
  std::vector<ModuleFile> files = ReadExcerpts(name, text, /*by_writer=*/false);
  if (all_read(files)) return files;
  std::vector<ModuleFile> unmixed = ReadExcerpts(name, text, /*by_writer=*/true);
  return std::move(all_read(unmixed) ? unmixed : files);
}

ModuleFile FirstOf(std::vector<ModuleFile> files) {
  ModuleFile first = std::move(files.front());
  if (first.part_count > 1) {
    first.diagnostics.push_back({.severity = Severity::kWarning,
                                 .message = absl::StrCat("the file has ", first.part_count,
                                                         " modules; this is the first")});
  }
  return first;
}

}  // namespace

std::string ModuleFile::Format(absl::Span<const Diagnostic> problems) const {
  if (problems.empty()) return "";
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  std::string out;
  for (Diagnostic problem : problems) {
    const int32_t line = problem.span.line;
    if (line < first_line || line - first_line >= lines.size()) {
      out += FormatDiagnostic(problem, name, "");
      continue;
    }
    // Given the whole text, it would count lines from the top for each of thousands of problems.
    problem.span.line = 1;
    const std::string formatted = FormatDiagnostic(problem, "", lines[line - first_line]);
    absl::StrAppend(&out, name, ":", line, formatted.substr(formatted.find(':', 1)));
  }
  return out;
}

std::vector<ModuleFile> ReadModules(std::string name, std::string contents) {
  std::vector<ModuleFile> files;
  if (IsGzip(contents)) {
    absl::StatusOr<std::string> inflated = Gunzip(contents);
    if (!inflated.ok()) {
      files.push_back(Unreadable(std::move(name), inflated.status().message()));
      return files;
    }
    contents = *std::move(inflated);
  }
  if (StartsLikeText(contents)) MendLineEnds(contents);
  if (std::optional<std::string> plain = Unquoted(contents)) contents = *std::move(plain);
  // Within one module the separator is only a comment, so the whole is tried first.
  files.push_back(ReadOne(name, std::move(contents), 1));
  if (files.front().module != nullptr) return files;
  const std::string& whole = files.front().text;
  const std::vector<Part> parts =
      absl::StrContains(whole, "// -----") ? Split(whole) : std::vector<Part>();
  if (parts.empty()) {
    if (files.front().unreadable) return files;
    std::vector<ModuleFile> found = ReadFromLog(name, whole);
    return std::move(found.empty() ? files : found);
  }
  std::vector<ModuleFile> apart;
  for (const Part& part : parts) {
    ModuleFile& file = apart.emplace_back(ReadOne(name, std::string(part.text), part.first_line));
    file.part = static_cast<int>(apart.size()) - 1;
    file.part_count = static_cast<int>(parts.size());
  }
  const bool is_one_module =
      whole.find("HloModule") == whole.rfind("HloModule") &&
      std::ranges::none_of(apart, [](const ModuleFile& file) { return file.module != nullptr; });
  return std::move(is_one_module ? files : apart);
}

std::vector<ModuleFile> ReadModuleFiles(const std::filesystem::path& path) {
  absl::StatusOr<std::string> contents = ReadFile(path);
  if (contents.ok()) return ReadModules(path.string(), *std::move(contents));
  std::vector<ModuleFile> files;
  files.push_back(Unreadable(path.string(), contents.status().message()));
  return files;
}

ModuleFile ReadModuleFile(const std::filesystem::path& path) {
  return FirstOf(ReadModuleFiles(path));
}

ModuleFile ReadModule(std::string name, std::string contents) {
  return FirstOf(ReadModules(std::move(name), std::move(contents)));
}

}  // namespace hloscope
