#include "ui/canvas/section_loader.h"

#include <utility>

#include "core/base/status_macros.h"

namespace hloscope {

struct SectionLoader::Engine {
  absl::StatusOr<Layout> LayOut(const Picture& picture, int32_t section,
                                const Cancellation& cancellation) {
    HLOSCOPE_ASSIGN_OR_RETURN(SectionLayout layout,
                              LayOutSection(picture, section, measure, worker, cancellation));
    return std::make_shared<const SectionLayout>(std::move(layout));
  }

  TextMeasurer measure;
  LayoutWorker worker;
};

SectionLoader::SectionLoader(TextMeasurer measure) : engine_(std::make_shared<Engine>()) {
  engine_->measure = std::move(measure);
}

void SectionLoader::Load(Subject subject, std::optional<InstructionRef> first,
                         std::function<void(absl::StatusOr<SectionStack>)> done) {
  const auto work = [engine = engine_, subject = std::move(subject),
                     first](const Cancellation& cancellation) -> absl::StatusOr<SectionStack> {
    SectionStack stack(std::make_shared<const Picture>(subject));
    const Picture& picture = stack.picture();
    if (stack.section_count() == 0) return stack;
    int32_t section = first ? picture.SectionOf(*first) : -1;
    if (section < 0) section = picture.SectionOf(picture.graph()[picture.Opening()].Ref());
    HLOSCOPE_ASSIGN_OR_RETURN(Layout layout, engine->LayOut(picture, section, cancellation));
    stack.Put(section, std::move(layout));
    return stack;
  };
  job_.Start(work, std::move(done));
}

void SectionLoader::LayOut(std::shared_ptr<const Picture> picture, int32_t section,
                           std::function<void(absl::StatusOr<Layout>)> done) {
  job_.Start(
      [engine = engine_, picture = std::move(picture), section](const Cancellation& cancellation) {
        return engine->LayOut(*picture, section, cancellation);
      },
      std::move(done));
}

}  // namespace hloscope
