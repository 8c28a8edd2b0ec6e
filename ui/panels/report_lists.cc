#include "ui/panels/report_lists.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>

#include "ui/text.h"

namespace hloscope {
namespace {

// What a pass did wrong comes before what the verifier says of the result.
const Diagnostic& ProblemAt(const Stage& stage, size_t index) {
  return index < stage.faults.size() ? stage.faults[index]
                                     : stage.problems[index - stage.faults.size()];
}

// In a chain, a rule's name alone would not say whose it is.
QString RuleName(const Stage& stage, const std::string& pass, const std::string& rule) {
  return stage.label == pass ? Q(rule) : Q(pass + ": " + rule);
}

}  // namespace

Row ProblemRow(const Diagnostic& problem, bool with_line) {
  return {.mark = Q("!"),
          .mark_tone = problem.severity == Severity::kError ? Tone::kBad : Tone::kWarning,
          .text = Q(problem.message),
          .detail = Q(absl::StrJoin(problem.notes, "; ")),
          .trailing = with_line && problem.span.known()
                          ? QObject::tr("line %1").arg(problem.span.line)
                          : QString()};
}

RowList* NewHistoryList(Workspace& workspace) {
  auto* list = new RowList(QObject::tr("History of the instruction"), "history-events");
  Inquiry& inquiry = workspace.inquiry;
  QObject::connect(&inquiry, &Inquiry::historyChanged, list, [list, &inquiry] {
    std::vector<Row> rows;
    for (const HistoryEvent& event : inquiry.history().value_or(History()).events) {
      rows.push_back({.text = Q("%" + event.name),
                      .is_code = true,
                      .detail = Q(event.description) +
                                (event.is_guess ? QObject::tr(" (a guess)") : QString()),
                      .trailing = QObject::tr("stage %1").arg(event.stage)});
    }
    list->SetRows(std::move(rows));
  });
  QObject::connect(list, &RowList::chosen, &inquiry, &Inquiry::GoToEvent);
  return list;
}

RowList* NewRewriteList(Workspace& workspace) {
  auto* list = new RowList(QObject::tr("Rewrites"), "rewrites");
  list->SetEmptyText(QObject::tr("Nothing was rewritten."));
  QObject::connect(&workspace.document, &Document::viewChanged, list, [list, &workspace] {
    const StagePtr stage = workspace.document.view().stage;
    list->SetRows(workspace.review.rewrite_count(), [stage](int index) {
      const Rewrite& rewrite = stage->log.rewrites[index];
      return Row{.mark = QString::number(index + 1),
                 .text = RuleName(*stage, rewrite.pass, rewrite.rule),
                 .is_code = true,
                 .detail = Q(rewrite.why),
                 .trailing = rewrite.reassociates ? QObject::tr("may round") : QString()};
    });
    list->SetCurrent(workspace.review.rewrite_index().value_or(-1));
  });
  QObject::connect(&workspace.review, &Review::changed, list, [list, &workspace] {
    list->SetCurrent(workspace.review.rewrite_index().value_or(-1));
  });
  QObject::connect(list, &RowList::chosen,
                   [&workspace](int row) { workspace.review.GoToRewrite(row); });
  return list;
}

RowList* NewDeclineList(Workspace& workspace) {
  auto* list = new RowList(QObject::tr("Declined rewrites"), "declines");
  list->SetEmptyText(QObject::tr("Nothing came close to matching and was turned down."));
  QObject::connect(&workspace.document, &Document::viewChanged, list, [list, &workspace] {
    const View& view = workspace.document.view();
    const int count = view.log() ? static_cast<int>(view.log()->declines.size()) : 0;
    list->SetRows(count, [stage = view.stage](int index) {
      const Decline& decline = stage->log.declines[index];
      return Row{.text = RuleName(*stage, decline.pass, decline.rule),
                 .is_code = true,
                 .detail = Q(decline.why)};
    });
  });
  QObject::connect(list, &RowList::chosen, [&workspace](int row) {
    const View& view = workspace.document.view();
    workspace.navigator.GoTo(view.FindOnEitherSide(view.log()->declines[row].at));
  });
  return list;
}

RowList* NewProblemList(Workspace& workspace) {
  auto* list = new RowList(QObject::tr("Problems"), "problems");
  list->SetEmptyText(QObject::tr("The verifier finds nothing wrong."));
  QObject::connect(&workspace.document, &Document::viewChanged, list, [list, &workspace] {
    const StagePtr stage = workspace.document.view().stage;
    list->SetRows(
        static_cast<int>(stage->faults.size() + stage->problems.size()), [stage](int index) {
          return ProblemRow(ProblemAt(*stage, index), stage->origin != Stage::Origin::kMade);
        });
  });
  QObject::connect(list, &RowList::chosen, [&workspace](int row) {
    const View& view = workspace.document.view();
    if (const std::optional<InstructionId> id = ProblemAt(*view.stage, row).instruction) {
      workspace.navigator.GoTo(view.FindOnEitherSide(*id));
    }
  });
  return list;
}

RowList* NewHitList(Workspace& workspace) {
  auto* list = new RowList(QObject::tr("Search results"), "hits");
  const Finder& finder = workspace.finder;
  QObject::connect(&finder, &Finder::changed, list, [list, &finder] {
    list->SetEmptyText(finder.error().isEmpty() ? QObject::tr("Nothing matches.") : finder.error());
    list->SetRows(static_cast<int>(finder.hits().size()),
                  [hits = finder.hits(), stage = finder.stage()](int index) {
                    const HloInstruction* hit = hits[index];
                    return Row{.text = Q(hit->Ref()),
                               .is_code = true,
                               .detail = Q(hit->opcode_spelling()) + Q("  ") +
                                         Q(hit->shape().ToStringWithoutLayout()),
                               .trailing = Q(hit->parent()->name())};
                  });
  });
  QObject::connect(&workspace.navigator, &Navigator::moved, list, [list, &workspace, &finder] {
    const auto hit = absl::c_find(finder.hits(), workspace.navigator.selection());
    list->SetCurrent(static_cast<int>(hit - finder.hits().begin()));
  });
  QObject::connect(list, &RowList::chosen, [&workspace, &finder](int row) {
    workspace.navigator.GoTo(finder.hits()[row]);
  });
  return list;
}

}  // namespace hloscope
