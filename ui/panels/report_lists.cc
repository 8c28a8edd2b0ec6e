#include "ui/panels/report_lists.h"

#include <absl/strings/str_join.h>

#include "core/analysis/map/block_facts.h"
#include "ui/text.h"

namespace hloscope {
namespace {

// What a pass did wrong comes before what the verifier says of the result.
const Diagnostic& ProblemAt(const Stage& stage, size_t index) {
  return index < stage.faults().size() ? stage.faults()[index]
                                       : stage.problems[index - stage.faults().size()];
}

// In a chain, a rule's name alone would not say whose it is.
QString RuleName(const Stage& stage, const std::string& pass, const std::string& rule) {
  return stage.label == pass ? Q(rule) : Q(pass + ": " + rule);
}

Row RewriteRow(const StagePtr& stage, int index) {
  const Rewrite& rewrite = stage->log()->rewrites[index];
  return {.mark = QString::number(index + 1),
          .text = RuleName(*stage, rewrite.pass, rewrite.rule),
          .is_code = true,
          .detail = Q(rewrite.why),
          .trailing = rewrite.reassociates ? QObject::tr("may round") : QString()};
}

struct SearchResults {
  std::shared_ptr<const ModuleMap> map;
  std::vector<BlockId> blocks;
  StagePtr stage;
  Instructions hits;
};

Row HitRow(const SearchResults& results, int index) {
  if (index < std::ssize(results.blocks)) {
    const Block& block = (*results.map)[results.blocks[index]];
    return {.text = Q(block.name),
            .detail = Q("block  ") + Q(CountText(block)),
            .trailing = Q(results.map->PathName(block.parent))};
  }
  const HloInstruction* hit = results.hits[index - results.blocks.size()];
  return {.text = Q(hit->Ref()),
          .is_code = true,
          .detail = Q(hit->opcode_spelling()) + Q("  ") + Q(hit->shape().ToStringWithoutLayout()),
          .trailing = Q(hit->parent()->name())};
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
  HistoryTracer& tracer = workspace.history;
  workspace.notifier.Listen(list, Change::kHistory, [list, &tracer, &workspace] {
    const Timeline& timeline = workspace.document.timeline();
    std::vector<Row> rows;
    for (const HistoryEvent& event : tracer.history().value_or(History()).events) {
      rows.push_back(
          {.text = Q("%" + event.name),
           .is_code = true,
           .detail =
               Q(event.description) + (event.is_guess ? QObject::tr(" (a guess)") : QString()),
           .trailing = event.stage < timeline.recorded_count()
                           ? QObject::tr("stage %1")
                                 .arg(Q(timeline.recording()->step(event.stage).Number()))
                           : QString()});
    }
    list->SetRows(std::move(rows));
  });
  QObject::connect(list, &RowList::chosen, &tracer, &HistoryTracer::GoToEvent);
  return list;
}

RowList* NewRewriteList(Workspace& workspace) {
  auto* list = new RowList(QObject::tr("Rewrites"), "rewrites");
  list->SetEmptyText(QObject::tr("Nothing was rewritten."));
  workspace.notifier.Listen(list, Change::kReview, [list, &workspace](Changes changes) {
    if (changes & Change::kView)
      list->SetRows(workspace.review.rewrite_count(), workspace.document.view().stage, RewriteRow);
    list->SetCurrent(workspace.review.rewrite_index().value_or(-1));
  });
  QObject::connect(list, &RowList::chosen,
                   [&workspace](int row) { workspace.review.GoToRewrite(row); });
  return list;
}

RowList* NewDeclineList(Workspace& workspace) {
  auto* list = new RowList(QObject::tr("Declined rewrites"), "declines");
  list->SetEmptyText(QObject::tr("Nothing came close to matching and was turned down."));
  workspace.notifier.Listen(list, Change::kView, [list, &workspace] {
    const View& view = workspace.document.view();
    list->SetRows(view.log() ? view.log()->declines.size() : 0, view.stage,
                  [](const StagePtr& stage, int index) {
                    const Decline& decline = stage->log()->declines[index];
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
  workspace.notifier.Listen(list, Change::kView, [list, &workspace] {
    const StagePtr& shown = workspace.document.view().stage;
    list->SetRows(shown->faults().size() + shown->problems.size(), shown,
                  [](const StagePtr& stage, int index) {
                    return ProblemRow(ProblemAt(*stage, index),
                                      /*with_line=*/stage->parent() == nullptr);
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
  workspace.notifier.Listen(
      list, Change::kSearch | Change::kPlace | Change::kMap,
      [list, &workspace, &finder](Changes changes) {
        if (changes & Change::kSearch) {
          list->SetEmptyText(finder.error().isEmpty() ? QObject::tr("Nothing matches.")
                                                      : finder.error());
          list->SetRows(
              finder.result_count(),
              SearchResults{workspace.map.get(), finder.blocks(), finder.stage(), finder.hits()},
              HitRow);
        }
        list->SetCurrent(finder.selected_result());
      });
  QObject::connect(list, &RowList::chosen,
                   [&workspace](int row) { workspace.finder.GoToResult(row); });
  return list;
}

}  // namespace hloscope
