#include "core/picture/html_report.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/wording.h"
#include "core/diff/aligned_text.h"
#include "core/diff/change_list.h"
#include "core/picture/html_parts.h"
#include "core/picture/html_style.h"
#include "core/picture/map/map_scene.h"
#include "core/picture/svg.h"

namespace hloscope {
namespace {

// What keeps the page small enough to attach and to open.
constexpr size_t kMaxComputations = 60;
constexpr size_t kMaxLossGroups = 200;
constexpr size_t kMaxNamesInGroup = 4;
constexpr int kMaxPictures = 12;
// Of a computation with more instructions, there are only the patterns' pictures.
constexpr size_t kMaxWholePicture = 60;
constexpr size_t kMaxRows = 5'000;
constexpr size_t kMinRowsEach = 40;  // Which a computation gets even once those are spent.
constexpr size_t kMaxLineBytes = 2'000;

constexpr char kHead[] = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)";

std::string Pill(absl::string_view tone, absl::string_view text) {
  return absl::StrCat("<span class=\"pill ", tone, "\">", EscapeMarkup(text), "</span>");
}

std::string WithMarks(const TextLine& line) {
  absl::string_view text = line.text;
  // A long line keeps its first change in view.
  size_t end = kMaxLineBytes + (line.changed.empty() ? 0 : line.changed[0].begin);
  while (end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
  text = text.substr(0, end);
  std::string html;
  size_t written = 0;
  for (const TextLine::Range range : line.changed) {
    if (range.begin >= text.size()) break;
    const absl::string_view words = text.substr(range.begin, range.end - range.begin);
    absl::StrAppend(&html, EscapeMarkup(text.substr(written, range.begin - written)), "<mark>",
                    EscapeMarkup(words), "</mark>");
    written = range.begin + words.size();
  }
  return absl::StrCat(html, EscapeMarkup(text.substr(written)), end < line.text.size() ? " …" : "");
}

std::string NameOf(const ComputationDiff& pair) {
  return absl::StrCat("<code>%", EscapeMarkup(pair.latest()->name()), "</code>");
}

DiffState StateOf(const ComputationDiff& pair) {
  if (pair.before == nullptr) return DiffState::kAdded;
  return pair.after == nullptr ? DiffState::kRemoved : DiffState::kChanged;
}

std::string Brief(const ComputationDiff& pair) {
  return StateOf(pair) == DiffState::kChanged ? Count(pair.change_count, "change")
                                              : std::string(Spelling(StateOf(pair)));
}

class ReportWriter {
 public:
  // `prefix` keeps its ids apart from those of other modules on the page.
  ReportWriter(const ReportSubject& subject, std::string prefix, LayoutWorker& worker)
      : subject_(subject),
        diff_(*subject.diff),
        text_(subject.diff),
        prefix_(std::move(prefix)),
        worker_(worker) {}

  std::string Write() && {
    ChooseComputations();
    WriteHeader();
    WriteLosses();
    WriteMap();
    if (!diff_.empty()) WritePatterns();
    WriteContents();
    return WriteParts();
  }

  std::string WriteChangesAlone() && {
    ChooseComputations();
    draws_added_ = true;
    const bool has_large = std::ranges::any_of(parts_, [&](const Part& part) {
      const ComputationDiff& pair = diff_.computations[part.computation];
      return StateOf(pair) == DiffState::kChanged && !IsDrawnWhole(pair);
    });
    if (has_large && !patterns_.patterns.empty())
      out_ += PatternSection(subject_.diff, patterns_, 0, prefix_, worker_);
    return WriteParts();
  }

 private:
  std::string WriteParts() {
    if (!diff_.header_changes.empty()) {
      out_ += "<section><h2>Module header</h2>\n";
      WriteRows(absl::MakeConstSpan(text_.rows()).first(2 * diff_.header_changes.size()), 0);
      out_ += "</section>\n";
    }
    for (const Part& part : parts_) WriteComputation(part);
    return std::move(out_);
  }

  // A computation that changed, and the rows of its text that the page has room for.
  struct Part {
    int32_t computation = 0;
    absl::Span<const TextRow> rows;
    size_t cut_count = 0;
  };

  // The entry comes first, then what both modules have, then what was added or removed whole.
  void ChooseComputations() {
    const absl::Span<const TextRow> rows = text_.rows();
    for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
      const int32_t computation = rows[begin].computation;
      while (end < rows.size() && rows[end].computation == computation) ++end;
      if (computation < 0 || diff_.computations[computation].change_count == 0) continue;
      // The heading says what the first row does, and a last stretch may run on into others.
      const bool runs_on = rows[end - 1].kind == TextRow::Kind::kCollapsed;
      parts_.push_back({computation, rows.subspan(begin + 1, end - begin - (runs_on ? 2 : 1))});
    }
    std::ranges::stable_sort(parts_, {}, [&](const Part& part) {
      const ComputationDiff& pair = diff_.computations[part.computation];
      return std::pair(StateOf(pair), pair.after != diff_.after->entry());
    });
    changed_computation_count_ = parts_.size();
    parts_.resize(std::min(parts_.size(), kMaxComputations));

    has_row_.resize(diff_.instructions.size());
    size_t room = kMaxRows;
    for (Part& part : parts_) {
      const size_t count = std::min(part.rows.size(), std::max(room / 2, kMinRowsEach));
      room -= std::min(room, count);
      part.cut_count = part.rows.size() - count;
      part.rows = part.rows.first(count);
      for (const TextRow& row : part.rows) {
        if (IsTarget(row)) has_row_[row.instruction] = true;
      }
    }
  }

  // Whether links to the row's instruction lead to this row.
  bool IsTarget(const TextRow& row) const {
    return row.instruction >= 0 && row.kind != TextRow::Kind::kContext &&
           text_.InstructionOf(row) == diff_.instructions[row.instruction].latest();
  }

  void WriteHeader() {
    const std::string before = EscapeMarkup(subject_.before_title);
    const std::string after = EscapeMarkup(subject_.after_title);
    absl::StrAppendFormat(&out_,
                          "<header><h1>%s</h1>\n"
                          "<dl><dt>before<dd><code>%s</code><dt>after<dd><code>%s</code></dl>\n"
                          "<p>",
                          EscapeMarkup(diff_.after->name()), before, after);
    const DiffCounts& counts = diff_.counts;
    if (diff_.empty()) out_ += Pill("same", "no differences");
    const auto add_count = [&](DiffState state) {
      if (counts.Of(state) == 0) return;
      out_ +=
          Pill(Spelling(state), absl::StrCat(GroupDigits(counts.Of(state)), " ", Spelling(state)));
    };
    std::ranges::for_each(kChangeStates, add_count);
    add_count(DiffState::kUnchanged);
    if (!diff_.header_changes.empty()) out_ += Pill("changed", "header changed");
    out_ += "</p>\n";
    if (!diff_.empty()) out_ += TotalsTable(patterns_);
    WriteVerdict();
    out_ += "</header>\n";
  }

  void WriteVerdict() {
    if (!subject_.verdict) {
      out_ += Quiet("The results of the two modules were not compared.");
      return;
    }
    const Verdict& verdict = *subject_.verdict;
    const std::string pill = verdict.outcome == Verdict::Outcome::kNotChecked
                                 ? Pill("", verdict.summary)
                             : verdict.outcome == Verdict::Outcome::kDifferent
                                 ? Pill("different", "✕ " + verdict.summary)
                             : verdict.is_clean() ? Pill("same", "✓ " + verdict.summary)
                                                  : Pill("changed", verdict.summary);
    absl::StrAppend(&out_, "<p>", pill, " ", EscapeMarkup(verdict.detail), "</p>\n");
  }

  void WriteMap() {
    if (diff_.empty() || !NeedsMap(*diff_.after)) return;
    const absl::StatusOr<std::string> svg = RenderMapSvg(*diff_.after, &diff_, worker_);
    absl::StrAppend(&out_, "<section><h2>Where it changed</h2>\n",
                    svg.ok() ? absl::StrCat("<figure>", *svg, "</figure>")
                             : Quiet(absl::StrCat("There is no map: ", svg.status().message())),
                    "</section>\n");
  }

  // A small change to one computation is drawn whole further down, and needs no more.
  void WritePatterns() {
    const bool is_drawn_whole =
        parts_.size() == 1 && IsDrawnWhole(diff_.computations[parts_[0].computation]);
    out_ += PatternSections(subject_.diff, patterns_, prefix_, is_drawn_whole ? 0 : kMaxPictures,
                            worker_);
  }

  void WriteContents() {
    if (parts_.size() < 2) return;
    absl::StrAppend(&out_, "<section><h2>Changes by computation</h2>\n<nav>\n");
    for (const Part& part : parts_) {
      const ComputationDiff& pair = diff_.computations[part.computation];
      absl::StrAppendFormat(&out_, "<div><a href=\"#%sc%d\">%s</a><span class=%s>%s</span></div>\n",
                            prefix_, part.computation, NameOf(pair), Spelling(StateOf(pair)),
                            Brief(pair));
    }
    out_ += "</nav>\n";
    if (const size_t left_out = changed_computation_count_ - parts_.size(); left_out > 0) {
      out_ += Quiet(absl::StrCat("This page leaves out ", Count(left_out, "more computation"),
                                 " with changes; hloscope-cli diff prints them all."));
    }
    out_ += "</section>\n";
  }

  void WriteLosses() {
    const std::vector<LossGroup> groups = GroupLosses(diff_);
    if (groups.empty()) return;
    out_ += "<section class=loss><h2>Lost attributes</h2>\n<ul>\n";
    for (const LossGroup& group : absl::MakeSpan(groups).subspan(0, kMaxLossGroups)) {
      const size_t count = group.instructions.size();
      absl::StrAppendFormat(
          &out_, "<li class=loss><b>!</b><span>%s%s</span><span>", EscapeMarkup(group.description),
          count > 1 ? absl::StrCat(" <span class=quiet>× ", GroupDigits(count), "</span>") : "");
      for (size_t i = 0; i < std::min(count, kMaxNamesInGroup); ++i) {
        const int32_t index = group.instructions[i];
        absl::StrAppend(&out_,
                        has_row_[index] ? absl::StrCat("<a href=\"#", prefix_, "i", index, "\">")
                                        : "<a class=quiet>",
                        "<code>", EscapeMarkup(diff_.instructions[index].latest()->Ref()),
                        "</code></a> ");
      }
      out_ += count > kMaxNamesInGroup ? "…</span>\n" : "</span>\n";
    }
    out_ += "</ul>\n";
    if (groups.size() > kMaxLossGroups) {
      out_ += Quiet(
          absl::StrCat("And ", Count(groups.size() - kMaxLossGroups, "more kind"), " of loss."));
    }
    out_ += "</section>\n";
  }

  static bool IsDrawnWhole(const ComputationDiff& pair) {
    return StateOf(pair) == DiffState::kChanged && pair.instructions.size() <= kMaxWholePicture;
  }

  void WriteComputation(const Part& part) {
    const ComputationDiff& pair = diff_.computations[part.computation];
    absl::StrAppendFormat(&out_, "<section id=%sc%d><h2>%s%s</h2>\n", prefix_, part.computation,
                          NameOf(pair), Pill(Spelling(StateOf(pair)), Brief(pair)));
    if (IsDrawnWhole(pair) && picture_count_++ < kMaxPictures) {
      out_ += Figure(Subject::Of(subject_.diff, pair), worker_);
    } else if (draws_added_ && pair.before == nullptr &&
               pair.instructions.size() <= kMaxWholePicture && picture_count_++ < kMaxPictures) {
      out_ += Figure(Subject::Of(diff_.after, pair.after->id()), worker_);
    }
    WriteRows(part.rows, part.cut_count);
    out_ += "</section>\n";
  }

  void WriteRows(absl::Span<const TextRow> rows, size_t cut_count) {
    out_ += "<div class=text>\n";
    for (const TextRow& row : rows) {
      absl::StrAppend(&out_, "<div",
                      IsTarget(row) ? absl::StrCat(" id=", prefix_, "i", row.instruction) : "",
                      StartOf(row), WithMarks(text_.LineOf(row)), "</div>\n");
    }
    out_ += "</div>\n";
    if (cut_count == 0) return;
    out_ += Quiet(absl::StrCat("This page leaves out ", Count(cut_count, "more line"),
                               "; hloscope-cli diff prints them all."));
  }

  // The rest of a row's tag, and its sign.
  absl::string_view StartOf(const TextRow& row) const {
    const bool is_moved =
        row.instruction >= 0 && diff_.instructions[row.instruction].state == DiffState::kMoved;
    if (row.kind == TextRow::Kind::kAdded) return is_moved ? " class=moved>→ " : " class=added>+ ";
    if (row.kind == TextRow::Kind::kRemoved) {
      return is_moved ? " class=moved>← " : " class=removed>− ";
    }
    return row.kind == TextRow::Kind::kCollapsed ? " class=quiet>⋯ " : ">  ";
  }

  const ReportSubject& subject_;
  const ModuleDiff& diff_;
  const DiffPatterns patterns_ = FindPatterns(diff_, subject_.reports);
  const AlignedText text_;
  const std::string prefix_;
  LayoutWorker& worker_;
  std::vector<Part> parts_;
  size_t changed_computation_count_ = 0;
  // By index into the diff's instructions: whether a link has a target.
  std::vector<bool> has_row_;
  bool draws_added_ = false;  // Whether a new computation gets a picture too.
  std::string out_;
  int picture_count_ = 0;
};

}  // namespace

std::string HtmlHead(absl::string_view title) {
  return absl::StrCat(kHead, "<title>", EscapeMarkup(title), "</title>\n<style>", kReportStyle,
                      "</style>\n");
}

std::string HtmlOfChanges(std::shared_ptr<const ModuleDiff> diff, std::string prefix,
                          LayoutWorker& worker) {
  return ReportWriter({std::move(diff)}, std::move(prefix), worker).WriteChangesAlone();
}

std::string WriteHtmlReport(const ReportSubject& subject, LayoutWorker& worker) {
  return WriteHtmlReport(FileReport{.pairs = {subject}}, worker);
}

std::string WriteHtmlReport(const FileReport& report, LayoutWorker& worker) {
  std::string page = HtmlHead(report.pairs.front().diff->after->name() + ": HLO diff");
  if (report.has_several()) {
    absl::StrAppend(&page, "<header><h1>", report.Summary(), "</h1>\n");
    for (const auto& [state, titles] :
         {std::pair("removed", &report.removed), {"added", &report.added}}) {
      for (const std::string& title : *titles) {
        absl::StrAppend(&page, "<p>", Pill(state, state), "<code>", EscapeMarkup(title),
                        "</code></p>\n");
      }
    }
    page += "</header>\n";
  }
  for (size_t i = 0; i < report.pairs.size(); ++i) {
    page += ReportWriter(report.pairs[i], i == 0 ? "" : absl::StrCat("m", i), worker).Write();
  }
  return page +
         "<footer>Written by hloscope. Names and the order of lines are not differences."
         "</footer>\n</html>\n";
}

bool FileReport::same() const {
  return removed.empty() && added.empty() &&
         std::ranges::all_of(pairs, [](const ReportSubject& pair) { return pair.diff->empty(); });
}

std::string FileReport::Summary() const {
  const int64_t differing =
      std::ranges::count_if(pairs, [](const ReportSubject& pair) { return !pair.diff->empty(); });
  std::string text =
      absl::StrCat(differing, " of ", Count(std::ssize(pairs), "module"), " changed");
  if (!added.empty()) absl::StrAppend(&text, ", ", added.size(), " added");
  if (!removed.empty()) absl::StrAppend(&text, ", ", removed.size(), " removed");
  return text;
}

}  // namespace hloscope
