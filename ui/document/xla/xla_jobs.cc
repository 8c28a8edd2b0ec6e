#include "ui/document/xla/xla_jobs.h"

#include <utility>

#include <QFile>

#include "core/base/status_macros.h"
#include "core/base/temporary_folder.h"
#include "core/base/wording.h"
#include "core/timeline/xla/confirmation.h"
#include "core/timeline/xla/xla_passes.h"
#include "core/xla/compile.h"
#include "core/xla/one_pass.h"
#include "core/xla/python.h"
#include "ui/document/settings.h"
#include "ui/text.h"

namespace hloscope {
namespace {

struct Compilation {
  std::unique_ptr<TemporaryFolder> folder;
  XlaRecording recording;
};

// Any window may go on reading a recording.
QString KeepUntilExit(std::unique_ptr<TemporaryFolder> folder) {
  static std::vector<std::unique_ptr<TemporaryFolder>> kept;
  return QFile::decodeName(kept.emplace_back(std::move(folder))->path().c_str());
}

}  // namespace

XlaJobs::XlaJobs(Document& document, Notifier& notifier, Activity& activity)
    : document_(document), notifier_(notifier), activity_(activity) {
  SetXlaPython(ToFilePath(SavedPython()));
  activity.Watch(listing_, tr("Asking XLA for its passes"));
  activity.Watch(compiling_);
  activity.Watch(confirming_, tr("Running the module in XLA"));
  ticking_.setInterval(200);
  connect(&ticking_, &QTimer::timeout, this, [this] {
    if (*file_count_ == 0) return;
    activity_.Relabel(compiling_,
                      tr("Compiling with XLA: %1 so far").arg(Q(Count(*file_count_, "file"))));
  });
  connect(&compiling_, &JobSlot::runningChanged, this,
          [this] { compiling_.running() ? ticking_.start() : ticking_.stop(); });
}

void XlaJobs::ListPasses() {
  listing_.Start([](const Cancellation& cancellation) { return XlaPassNames(cancellation); },
                 [this](absl::StatusOr<std::vector<std::string>> names) {
                   if (!names.ok()) return activity_.Fail(names.status());
                   pass_names_ = *std::move(names);
                   notifier_.Notify(Change::kPassCounts);
                 });
}

void XlaJobs::ChoosePython(const QString& python) {
  SavePython(python);
  SetXlaPython(ToFilePath(python));
  pass_names_.clear();
  notifier_.Notify(Change::kPassCounts);
  ListPasses();
}

void XlaJobs::Compile(XlaOptions options, Compiled then) {
  file_count_ = std::make_shared<std::atomic<int>>(0);
  options.on_progress = [count = file_count_](int files) { *count = files; };
  activity_.Relabel(compiling_, tr("Compiling with XLA"));
  compiling_.Start(
      [stage = document_.current(), chosen = std::move(options)](
          const Cancellation& cancellation) -> absl::StatusOr<Compilation> {
        XlaOptions options = chosen;
        options.cancellation = cancellation;
        Compilation made;
        HLOSCOPE_ASSIGN_OR_RETURN(made.folder, TemporaryFolder::Make());
        HLOSCOPE_ASSIGN_OR_RETURN(made.recording,
                                  CompileWithXla(*stage->module, made.folder->path(), options));
        return made;
      },
      [this, then = std::move(then)](absl::StatusOr<Compilation> made) {
        if (!made.ok()) return activity_.Fail(made.status());
        QStringList remarks;
        for (const std::string& warning : made->recording.warnings) {
          remarks << tr("Warning: %1.").arg(Q(warning));
        }
        if (const absl::Status& failure = made->recording.failure; !failure.ok()) {
          remarks << tr("These are the stages before an error. %1").arg(Q(failure.message()));
        }
        then(KeepUntilExit(std::move(made->folder)), remarks.join(u' '));
      });
}

bool XlaJobs::can_compare() const {
  const StagePtr preview = document_.preview();
  return preview != nullptr && preview->origin_if<Stage::FromPasses>() != nullptr;
}

void XlaJobs::CompareWithOurs() {
  if (!can_compare()) return;
  const StagePtr ours = document_.preview();
  document_.Preview(
      [ours](const Cancellation& cancellation) { return XlaCounterpart(*ours, cancellation); },
      ours);
}

void XlaJobs::Confirm(const std::optional<Bisection::Culprit>& culprit,
                      const InputRequest& inputs) {
  confirming_.Start(
      [timeline = document_.timeline(), culprit, inputs,
       saved = EvaluationLimits()](const Cancellation& cancellation) {
        CheckOptions limits = saved;
        limits.eval.cancellation = cancellation;
        return ConfirmWithXla(timeline, culprit, inputs, limits);
      },
      [this](const absl::StatusOr<XlaConfirmation>& confirmation) {
        if (confirmation.ok()) return emit activity_.noticed(Q(confirmation->Describe()));
        emit activity_.failed(tr("Cannot confirm: %1").arg(Q(confirmation.status().message())));
      });
}

}  // namespace hloscope
