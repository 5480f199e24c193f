// A profiler's load, unload and sample callbacks. There is no GPU here, so main() plays the
// runtime: it loads the code object in a file, and delivers samples on another thread.
//
// usage: profiler CODE_OBJECT RECORDING_FOLDER OFFSET...

#include <wavesym.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

// The fields of rocprofiler-sdk's load callback that matter here.
struct LoadData {
    uint64_t code_object_id, load_base, load_size;
    int64_t load_delta;
    const char *uri;
    const void *memory_base; // Null if the object is in a file.
    size_t memory_size;
};

template <class T> using Owned = std::unique_ptr<T, void (*)(T *)>;

std::string_view view_of(wavesym_str text) { return {text.data, text.length}; }

class Profiler {
  public:
    void on_load(const LoadData &data, uint64_t time) {
        auto load = WAVESYM_INIT(wavesym_load);
        load.id = data.code_object_id;
        load.base = data.load_base;
        load.size = data.load_size;
        load.delta = &data.load_delta;
        load.uri = data.uri;
        load.image = data.memory_base;
        load.image_size = data.memory_size;

        // Both copy the image, so the runtime may free it once this returns.
        wavesym_error error;
        wavesym_space_load(space_.get(), &load, nullptr, nullptr, 0, nullptr, &error);
        warn(error);
        wavesym_recorder_load(recorder_.get(), &load, time, &error);
        warn(error);
    }

    void on_unload(uint64_t id, uint64_t time) {
        wavesym_space_unload(space_.get(), id);
        wavesym_recorder_unload(recorder_.get(), id, time);
    }

    // Runs on any thread, and never waits for a load.
    void on_samples(const std::vector<wavesym_pc> &pcs) {
        Owned<wavesym_view> view{wavesym_space_snapshot(space_.get(), nullptr), wavesym_view_free};
        std::vector<wavesym_site> sites(pcs.size(), WAVESYM_INIT(wavesym_site));
        std::vector<wavesym_frame> frames;
        size_t needed = 4 * pcs.size();
        wavesym_error error;
        do {
            frames.resize(needed, WAVESYM_INIT(wavesym_frame));
            wavesym_view_resolve(view.get(), pcs.data(), pcs.size(), sites.data(), frames.data(),
                                 frames.size(), &needed, &error);
        } while (error.status == WAVESYM_STATUS_BUFFER_TOO_SMALL);
        warn(error);

        // The sites borrow from the view, so what is kept is copied.
        std::lock_guard lock{mutex_};
        for (const wavesym_site &site : sites) {
            samples_[describe(site)]++;
        }
    }

    bool finish(const char *folder) {
        for (const auto &[place, count] : samples_) {
            std::cout << count << '\t' << place << '\n';
        }
        Owned<wavesym_recording> recording{wavesym_recorder_recording(recorder_.get(), nullptr),
                                           wavesym_recording_free};
        wavesym_error error;
        wavesym_recording_save(recording.get(), folder, &error);
        warn(error);
        return error.status == WAVESYM_STATUS_OK;
    }

  private:
    static std::string describe(const wavesym_site &site) {
        auto instruction = WAVESYM_INIT(wavesym_instruction);
        if (wavesym_site_instruction(&site, &instruction, nullptr) != WAVESYM_STATUS_OK) {
            return "unknown";
        }
        char text[WAVESYM_TEXT_CAPACITY];
        wavesym_instruction_text(&instruction, text, sizeof text);
        std::string place = text;
        for (uint32_t depth = 0; depth < site.frame_count; depth++) {
            const wavesym_frame &frame = site.frames[depth];
            place.append("\t").append(view_of(frame.file)).append(":" + std::to_string(frame.line));
        }
        if (site.frames_incomplete) {
            place.append("\t(inlined calls unknown)");
        }
        return place.append("\t").append(view_of(site.function));
    }

    static void warn(const wavesym_error &error) {
        if (error.status != WAVESYM_STATUS_OK) {
            std::cerr << "profiler: " << error.message << '\n';
        }
    }

    Owned<wavesym_space> space_{wavesym_space_new(nullptr, nullptr), wavesym_space_free};
    Owned<wavesym_recorder> recorder_{wavesym_recorder_new(WAVESYM_COPY_ALL, nullptr, nullptr),
                                      wavesym_recorder_free};
    std::mutex mutex_;
    std::map<std::string, uint64_t> samples_;
};

} // namespace

int main(int argc, char **argv) {
    if (argc < 4) {
        std::cerr << "usage: profiler CODE_OBJECT RECORDING_FOLDER OFFSET...\n";
        return 2;
    }
    std::ifstream file{argv[1], std::ios::binary};
    if (!file) {
        std::cerr << "profiler: cannot read " << argv[1] << '\n';
        return 2;
    }
    const std::vector<char> image{std::istreambuf_iterator<char>{file}, {}};
    const std::string uri = "memory://4711#offset=0x1000&size=" + std::to_string(image.size());
    std::vector<wavesym_pc> pcs;
    for (int index = 3; index < argc; index++) {
        pcs.push_back({1, std::stoull(argv[index], nullptr, 16)});
    }

    Profiler profiler;
    const auto load = [&](uint64_t id, uint64_t time) {
        const uint64_t base = 0x7f0000000000 + (id << 32);
        profiler.on_load(
            {id, base, 1ull << 32, int64_t(base), uri.c_str(), image.data(), image.size()}, time);
    };
    load(1, 100);
    std::thread sampler{[&] { profiler.on_samples(pcs); }};
    load(2, 200);
    profiler.on_unload(1, 300);
    sampler.join();
    profiler.on_samples(pcs); // Samples that arrive after their object's unload still resolve.
    return profiler.finish(argv[2]) ? 0 : 1;
}
