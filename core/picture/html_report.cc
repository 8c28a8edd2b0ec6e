#include "core/picture/html_report.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "core/base/wording.h"
#include "core/diff/aligned_text.h"
#include "core/diff/change_list.h"
#include "core/picture/svg.h"

namespace hloscope {
namespace {

// What keeps the page small enough to attach and to open.
constexpr size_t kMaxGroups = 200;
constexpr size_t kMaxNamesInGroup = 6;
constexpr int kMaxPictures = 12;
constexpr size_t kMaxWholePicture = 120;  // Instructions. Above it, only around the first changes.
constexpr size_t kMaxAnchors = 16;
constexpr int64_t kMaxRows = 10'000;

constexpr char kHead[] = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 14px/1.5 Inter, sans-serif; color: #1f2328; background: #fff; max-width: 1280px;
       margin: 32px auto; padding: 0 24px; }
h1 { font-size: 20px; overflow-wrap: anywhere; }
h2 { font-size: 15px; margin-top: 32px; overflow-wrap: anywhere; }
a { color: #0b5cad; text-decoration: none; }
code, .text { font: 12px/1.6 'JetBrains Mono', monospace; font-variant-ligatures: none; }
table { border-collapse: collapse; }
td { border-top: 1px solid #e4e7eb; padding: 4px 16px 4px 0; vertical-align: top; overflow-wrap: anywhere; }
td:first-child { text-align: right; white-space: nowrap; }
.quiet { color: #636c76; font-weight: normal; }
.loss, .different { color: #b3261e; font-weight: 600; }
.same { color: #1a7f37; font-weight: 600; }
.picture, .text { border: 1px solid #d8dde3; border-radius: 6px; margin: 8px 0; overflow: auto; }
.picture { max-height: 720px; }
.picture svg { display: block; margin: auto; }
.text div { white-space: pre-wrap; overflow-wrap: anywhere; padding: 0 8px 0 calc(8px + 4ch); text-indent: -4ch; }
.text .quiet { background: #f4f6f8; }
.added { background: #e6f6ea; } .added mark { background: #a8e6b7; }
.removed { background: #fdeceb; } .removed mark { background: #f8bcb8; }
.moved { background: #eef0fd; } .moved mark { background: #c9cefa; }
mark { color: inherit; border-radius: 2px; }
</style>
)";

std::string Escape(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

std::string Quiet(absl::string_view text) {
  return absl::StrCat("<p class=quiet>", Escape(text), "</p>\n");
}

class ReportWriter {
 public:
  ReportWriter(const ReportSubject& subject, LayoutWorker& worker)
      : subject_(subject), diff_(*subject.diff), text_(subject.diff), worker_(worker) {}

  std::string Write() && {
    const std::string title =
        Escape(absl::StrCat(subject_.before_title, " → ", subject_.after_title));
    absl::StrAppendFormat(&out_, "%s<title>%s</title>\n<h1>%s</h1>\n<p>%s</p>\n", kHead, title,
                          title, Summarize(diff_));
    WriteVerdict();
    WriteGroups();
    const std::vector<TextRow>& rows = text_.rows();
    for (auto first = rows.begin(); first != rows.end();) {
      const auto last = std::find_if(first, rows.end(), [&](const TextRow& row) {
        return row.computation != first->computation;
      });
      if (row_count_ >= kMaxRows) {
        out_ += Quiet("The page ends here, at its limit. hloscope-cli diff prints every change.");
        break;
      }
      WriteSection(first->computation, {&*first, static_cast<size_t>(last - first)});
      first = last;
    }
    return std::move(out_) + "</html>\n";
  }

 private:
  void WriteVerdict() {
    if (!subject_.verdict) {
      out_ += Quiet("The results of the two modules were not compared.");
      return;
    }
    const Verdict& verdict = *subject_.verdict;
    const char* style = verdict.outcome == Verdict::Outcome::kDifferent    ? "different"
                        : verdict.outcome == Verdict::Outcome::kNotChecked ? "quiet"
                                                                           : "same";
    absl::StrAppendFormat(&out_, "<p>Check: <span class=%s>%s</span>. %s</p>\n", style,
                          Escape(verdict.summary), Escape(verdict.detail));
  }

  void WriteGroups() {
    const std::vector<ChangeGroup> groups = GroupChanges(diff_);
    if (groups.empty()) return;
    out_ += "<h2>Changes</h2>\n<table>\n";
    for (const ChangeGroup& group : absl::MakeConstSpan(groups).subspan(0, kMaxGroups)) {
      absl::StrAppendFormat(&out_, "<tr><td>%s ×<td%s>%s<td>",
                            GroupDigits(std::ssize(group.instructions)),
                            group.has_loss ? " class=loss" : "", Escape(group.description));
      for (const int32_t index :
           absl::MakeConstSpan(group.instructions).subspan(0, kMaxNamesInGroup)) {
        const InstructionDiff& entry = diff_.instructions[index];
        absl::StrAppendFormat(&out_, "<a href=\"#i%d\"><code>%s</code></a> ", index,
                              Escape((entry.after ? entry.after : entry.before)->Ref()));
      }
      out_ += group.instructions.size() > kMaxNamesInGroup ? "…\n" : "\n";
    }
    out_ += "</table>\n";
    if (groups.size() > kMaxGroups) {
      out_ += Quiet(
          absl::StrCat("And ", Count(std::ssize(groups) - kMaxGroups, "more kind"), " of change."));
    }
  }

  void WriteSection(int32_t computation, absl::Span<const TextRow> rows) {
    if (computation < 0) {
      out_ += "<h2>Module header</h2>\n";
      return WriteRows(rows);
    }
    const ComputationDiff& pair = diff_.computations[computation];
    if (pair.change_count == 0) return;
    absl::StrAppendFormat(&out_, "<h2>%%%s <span class=quiet>%s</span></h2>\n",
                          Escape((pair.after ? pair.after : pair.before)->name()),
                          !pair.before  ? "added"
                          : !pair.after ? "removed"
                                        : Count(pair.change_count, "change"));
    if (pair.before != nullptr && pair.after != nullptr) WritePicture(pair);
    WriteRows(rows);
  }

  void WritePicture(const ComputationDiff& pair) {
    if (++picture_count_ > kMaxPictures) {
      if (picture_count_ == kMaxPictures + 1) out_ += Quiet("From here on there are no pictures.");
      return;
    }
    Subject subject = Subject::Of(subject_.diff, pair);
    if (pair.instructions.size() > kMaxWholePicture) {
      std::vector<InstructionRef>& anchors = subject.focus.emplace().anchors;
      for (const int32_t index : pair.instructions) {
        const InstructionDiff& entry = diff_.instructions[index];
        if (entry.state == DiffState::kUnchanged || anchors.size() == kMaxAnchors) continue;
        const Side side =
            entry.after && entry.after->parent() == pair.after ? Side::kAfter : Side::kBefore;
        anchors.push_back({entry.on(side)->id(), side});
      }
      out_ += Quiet(absl::StrCat("The picture shows what is near the first ",
                                 Count(std::ssize(anchors), "change"), "."));
    }
    const absl::StatusOr<std::string> svg = RenderSvg(std::move(subject), worker_);
    out_ += svg.ok() ? absl::StrCat("<div class=picture>", *svg, "</div>\n")
                     : Quiet(absl::StrCat("There is no picture: ", svg.status().message()));
  }

  void WriteRows(absl::Span<const TextRow> rows) {
    out_ += "<div class=text>\n";
    for (const TextRow& row : rows) {
      // The heading says as much, and a last stretch may run on into other computations.
      if (row.kind == TextRow::Kind::kComputation) continue;
      if (row.kind == TextRow::Kind::kCollapsed && &row == &rows.back()) continue;
      if (++row_count_ > kMaxRows) {
        out_ += "<div class=quiet>  cut short</div>\n";
        break;
      }
      WriteRow(row);
    }
    out_ += "</div>\n";
  }

  void WriteRow(const TextRow& row) {
    const bool is_added = row.kind == TextRow::Kind::kAdded;
    const InstructionDiff* entry =
        row.instruction < 0 ? nullptr : &diff_.instructions[row.instruction];
    if (is_added || row.kind == TextRow::Kind::kRemoved) {
      const bool is_moved = entry != nullptr && entry->state == DiffState::kMoved;
      const bool is_target = entry != nullptr && (is_added || entry->after == nullptr);
      absl::StrAppend(&out_, "<div class=",
                      is_moved   ? "moved"
                      : is_added ? "added"
                                 : "removed",
                      is_target ? absl::StrCat(" id=i", row.instruction) : "",
                      is_added ? ">+ " : ">− ");
    } else {
      out_ += row.kind == TextRow::Kind::kCollapsed ? "<div class=quiet>  " : "<div>  ";
    }
    const TextLine line = text_.LineOf(row);
    const absl::string_view text = line.text;
    size_t written = 0;
    for (const auto [begin, end] : line.changed) {
      absl::StrAppend(&out_, Escape(text.substr(written, begin - written)), "<mark>",
                      Escape(text.substr(begin, end - begin)), "</mark>");
      written = end;
    }
    absl::StrAppend(&out_, Escape(text.substr(written)), "</div>\n");
  }

  const ReportSubject& subject_;
  const ModuleDiff& diff_;
  const AlignedText text_;
  LayoutWorker& worker_;
  std::string out_;
  int picture_count_ = 0;
  int64_t row_count_ = 0;
};

}  // namespace

std::string WriteHtmlReport(const ReportSubject& subject, LayoutWorker& worker) {
  return ReportWriter(subject, worker).Write();
}

}  // namespace hloscope
