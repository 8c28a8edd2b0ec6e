#include "ui/document/saver.h"

#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/check/reproducer.h"
#include "core/io/module_writer.h"
#include "core/picture/html_report.h"
#include "core/picture/html_steps.h"
#include "core/timeline/save_timeline.h"
#include "core/timeline/stage_check.h"
#include "core/timeline/xla/xla_passes.h"
#include "ui/document/settings.h"
#include "ui/text.h"

namespace hloscope {

namespace {

absl::Status WriteUnlessCancelled(const QString& path, absl::string_view bytes,
                                  const Cancellation& cancellation) {
  HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
  return WriteFileAtomically(ToFilePath(path), bytes);
}

std::string AsSentences(std::vector<std::string> losses) {
  for (std::string& loss : losses) {
    loss[0] = absl::ascii_toupper(loss[0]);
    loss += '.';
  }
  return absl::StrJoin(losses, " ");
}

}  // namespace

void Saver::Start(const QString& path, std::function<Remark(const Cancellation&)> write,
                  std::vector<std::shared_ptr<const HloModule>> saved) {
  auto job = absl::c_find_if(jobs_, [](const JobSlot& each) { return !each.running(); });
  if (job == jobs_.end()) activity_.Watch(*(job = jobs_.emplace(jobs_.end())), tr("Saving"));
  job->Start(std::move(write), [this, path, saved = std::move(saved)](const Remark& remark) {
    if (!remark.ok()) return activity_.Fail(remark.status());
    if (remark->is_whole) {
      for (const auto& module : saved) document_.NoteSaved(module);
    }
    const QString done = tr("Saved %1.").arg(path);
    remark->text.empty() ? emit activity_.succeeded(done)
                         : emit activity_.noticed(done + u' ' + Q(remark->text));
  });
}

void Saver::SaveModule(std::shared_ptr<const HloModule> module, const QString& path) {
  const auto write = [module, path](const Cancellation& cancellation) -> Remark {
    const WrittenProto written = WriteModule(*module, FormatOfName(ToFilePath(path)));
    HLOSCOPE_RETURN_IF_ERROR(WriteUnlessCancelled(path, written.bytes, cancellation));
    return LeftOut{AsSentences(written.losses), written.is_whole};
  };
  Start(path, write, {std::move(module)});
}

void Saver::SaveReproducer(const View& view, const Verdict::Witness& witness,
                           const QString& folder) {
  Start(folder,
        [before = view.before, after = view.stage, witness, folder,
         saved = EvaluationLimits()](const Cancellation& cancellation) -> Remark {
          CheckOptions limits = saved;
          limits.eval.cancellation = cancellation;
          const std::string title =
              "In " + after->module->name() + ", results differ at " + after->label + ".";
          HLOSCOPE_ASSIGN_OR_RETURN(
              const Reproducer reproducer,
              Reproducer::Of(ChangeBetween(*before, *after), witness, title, limits));
          HLOSCOPE_RETURN_IF_ERROR(reproducer.Write(ToFilePath(folder)));
          return LeftOut();
        },
        {});
}

void Saver::SaveTimeline(const QString& folder) {
  const Timeline& timeline = document_.timeline();
  std::vector<std::shared_ptr<const HloModule>> modules;
  for (int index = timeline.recorded_count(); index < timeline.size(); ++index) {
    modules.push_back(timeline.InMemory(index)->module);
  }
  const auto write = [timeline,
                      target = ToFilePath(folder)](const Cancellation& cancellation) -> Remark {
    HLOSCOPE_ASSIGN_OR_RETURN(const int count,
                              hloscope::SaveTimeline(timeline, target, cancellation));
    if (count < timeline.size()) {
      return LeftOut{"It lacks " + Count(timeline.size() - count, "unreadable stage") + ".", false};
    }
    HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr first, timeline.Load(0));
    return LeftOut{AsSentences(ProtoFieldsLostInText(*first->module))};
  };
  Start(folder, write, std::move(modules));
}

void Saver::SaveSteps(const QString& path) {
  std::optional<Example> lesson;
  if (document_.example() != nullptr) lesson = *document_.example();
  SaveFile(path,
           [lesson, change = document_.shape_change(), preview = document_.preview()](
               const Cancellation& cancellation) -> absl::StatusOr<std::string> {
             LayoutWorker worker;
             const Example* text = lesson ? &*lesson : nullptr;
             if (change != nullptr) {
               return WriteHtmlSteps(change->module(), change->plan, change->result.get(), text,
                                     worker);
             }
             if (preview == nullptr) return Invalid("nothing is proposed");
             return WriteHtmlSteps(*preview, text, worker, cancellation);
           });
}

void Saver::SaveReport(const View& view, const std::optional<Verdict>& verdict,
                       const QString& path) {
  const ReportSubject subject{view.diff, TitleOf(*view.before), TitleOf(*view.stage), verdict};
  SaveFile(path, [subject](const Cancellation&) {
    LayoutWorker worker;
    return WriteHtmlReport(subject, worker);
  });
}

void Saver::SaveFile(const QString& path, MakeText contents) {
  Start(path, [contents = std::move(contents), path](const Cancellation& cancellation) -> Remark {
    HLOSCOPE_ASSIGN_OR_RETURN(const std::string bytes, contents(cancellation));
    HLOSCOPE_RETURN_IF_ERROR(WriteUnlessCancelled(path, bytes, cancellation));
    return LeftOut();
  });
}

bool Saver::is_saving() const { return absl::c_any_of(jobs_, std::mem_fn(&JobSlot::running)); }

}  // namespace hloscope
