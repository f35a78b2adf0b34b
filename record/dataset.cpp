#include "record/dataset.hpp"

#include <cstring>

#include "record/chunk_codec.hpp"
#include "record/string_heap.hpp"

namespace crosstalk::hdf5 {
namespace {

constexpr hsize_t rows_per_chunk = 16384;
constexpr hsize_t texts_per_chunk = rows_per_chunk / 16;

/// Some rows of a dataset, and the matching shape in memory.
struct Selection {
  Handle in_file;
  Handle in_memory;

  Selection(hid_t dataset, hsize_t first, hsize_t count)
      : in_file(H5Dget_space(dataset)), in_memory(H5Screate_simple(1, &count, nullptr)) {
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, nullptr, &count, nullptr);
  }
};

/// The rows in a chunk that is shuffled and then deflated, or else 0.
hsize_t packed_rows_of(hid_t layout) {
  const auto filter = [&](unsigned index) {
    return H5Pget_filter2(layout, index, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
  };
  hsize_t rows = 0;
  const bool is_packed = H5Pget_layout(layout) == H5D_CHUNKED &&
                         H5Pget_chunk(layout, 1, &rows) == 1 && H5Pget_nfilters(layout) == 2 &&
                         filter(0) == H5Z_FILTER_SHUFFLE && filter(1) == H5Z_FILTER_DEFLATE;
  return is_packed && rows <= rows_per_chunk ? rows : 0;
}

}  // namespace

Dataset::Dataset(const Checker& check, hid_t file, std::string path)
    : check_(check),
      path_(std::move(path)),
      handle_(check(H5Dopen2(file, path_.c_str(), H5P_DEFAULT))) {
  const Handle layout(check(H5Dget_create_plist(handle_)));
  if (H5Pget_layout(layout) == H5D_VIRTUAL || H5Pget_external_count(layout) != 0)
    check.fail(path_ + " keeps its data in another file");
  const Handle space(check(H5Dget_space(handle_)));
  if (H5Sget_simple_extent_ndims(space) != 1) check.fail("a column is not one-dimensional");
  rows_ = check(H5Sget_simple_extent_npoints(space));
  // Rows that were never written read as zeros, so a tiny file could claim any number.
  constexpr hsize_t deflates_best_ratio = 1032;
  hsize_t file_size = 0;
  check(H5Fget_filesize(file, &file_size));
  if (rows_ / deflates_best_ratio > std::min(H5Dget_storage_size(handle_), file_size))
    check.fail(path_ + " claims more rows than it holds");
  chunk_rows_ = packed_rows_of(layout);
}

Dataset::Dataset(const Checker& check, hid_t file, std::string path, const Block::Column& column)
    : check_(check), path_(std::move(path)) {
  constexpr hsize_t unlimited = H5S_UNLIMITED;
  const Handle type = std::visit(
      []<class Value>(const std::vector<Value>&) { return type_of<Value>(); }, column.values);
  const bool is_text = H5Tget_class(type) == H5T_STRING;
  const hsize_t chunk = is_text ? texts_per_chunk : rows_per_chunk;
  const Handle space(H5Screate_simple(1, &rows_, &unlimited));
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(links, 1);
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_chunk(layout, 1, &chunk);
  if (!is_text) H5Pset_shuffle(layout);
  H5Pset_deflate(layout, 1);
  handle_ = Handle(check(H5Dcreate2(file, path_.c_str(), type, space, links, layout, H5P_DEFAULT)));
  const char* units = column.units.c_str();
  set_attribute(check, handle_, "units", type_of<std::string>(), static_cast<const void*>(&units));
  chunk_rows_ = packed_rows_of(layout);
  width_ = H5Tget_size(type);
}

template <class Value>
void Dataset::read_plainly(std::size_t first, std::span<Value> values) const {
  const Selection wanted(handle_, first, values.size());
  const auto read_into = [&](void* data) {
    check_(H5Dread(handle_, type_of<Value>(), wanted.in_memory, wanted.in_file, H5P_DEFAULT, data));
  };
  if constexpr (std::is_same_v<Value, std::string>) {
    std::vector<char*> texts(values.size());
    read_into(static_cast<void*>(texts.data()));
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = texts[i] != nullptr ? texts[i] : "";
      H5free_memory(texts[i]);
    }
  } else {
    read_into(values.data());
  }
}

std::optional<std::vector<std::byte>> Dataset::read_packed(hsize_t first) const {
  constexpr hsize_t largest = 2 * sizeof(double) * rows_per_chunk;
  hsize_t size = 0;
  if (H5Dget_chunk_storage_size(handle_, &first, &size) < 0 || size == 0 || size > largest)
    return std::nullopt;
  std::vector<std::byte> packed(size);
  std::uint32_t skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
  std::size_t room = packed.size();
  check_(H5Dread_chunk2(handle_, H5P_DEFAULT, &first, &skipped_filters, packed.data(), &room));
#else
  check_(H5Dread_chunk(handle_, H5P_DEFAULT, &first, &skipped_filters, packed.data()));
#endif
  if (skipped_filters != 0) return std::nullopt;
  return packed;
}

template <class Value>
void Dataset::read_numbers(std::size_t first, std::span<Value> values, Tasks& tasks) const {
  if (chunk_rows_ == 0 || first % chunk_rows_ != 0 ||
      H5Tequal(Handle(H5Dget_type(handle_)), type_of<Value>()) <= 0)
    return read_plainly(first, values);
  for (std::size_t done = 0; done < values.size(); done += chunk_rows_) {
    const auto part =
        values.subspan(done, std::min<std::size_t>(chunk_rows_, values.size() - done));
    auto packed = read_packed(first + done);
    if (!packed) {
      read_plainly(first + done, part);
      continue;
    }
    tasks.emplace_back([this, part, bytes = std::move(*packed)] {
      if (!unpack_chunk(bytes, sizeof(Value), chunk_rows_, std::as_writable_bytes(part)))
        check_.fail(path_ + " cannot be unpacked");
    });
  }
}

/// Only chunks as we write them. Another program may have rewritten a record in any layout.
void Dataset::check_heap(std::size_t first, std::size_t count) const {
  const Handle layout(check_(H5Dget_create_plist(handle_)));
  hsize_t chunk = 0;
  if (H5Pget_layout(layout) != H5D_CHUNKED || H5Pget_chunk(layout, 1, &chunk) != 1 ||
      chunk != texts_per_chunk || H5Pget_nfilters(layout) != 1 ||
      H5Pget_filter2(layout, 0, nullptr, nullptr, nullptr, 0, nullptr, nullptr) !=
          H5Z_FILTER_DEFLATE)
    return;
  const Handle file(check_(H5Iget_file_id(handle_)));
  hsize_t user_block = 0;
  H5Pget_userblock(Handle(H5Fget_create_plist(file)), &user_block);
  void* descriptor = nullptr;
  check_(H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor));
  StringHeap heap(*static_cast<int*>(descriptor), user_block);
  for (std::size_t done = 0; done < count; done += chunk) {
    std::vector<std::byte> references(std::min<std::size_t>(chunk, count - done) *
                                      StringHeap::reference_size);
    const auto packed = read_packed(first + done);
    if (!packed || !unpack_chunk(*packed, 1, chunk * StringHeap::reference_size, references) ||
        !heap.holds(references))
      check_.fail("the text of " + path_ + " cannot be found");
  }
}

void Dataset::read_texts(std::size_t first, std::span<std::string> texts) {
  check_heap(first, texts.size());
  read_plainly(first, texts);
  text_crc_ = crc32_of(texts, text_crc_.value_or(0));
  if (first + texts.size() < rows_) return;
  if (const auto stated = whole_attribute(check_, handle_, "crc32"); stated && stated != text_crc_)
    check_.fail(path_ + " does not match its crc32 attribute");
}

void Dataset::read(std::size_t first, ColumnValues& values, Tasks& tasks) {
  const auto fill = [&]<class Value>(std::vector<Value>& rows) {
    if constexpr (std::is_same_v<Value, std::string>)
      read_texts(first, rows);
    else
      read_numbers(first, std::span(rows), tasks);
  };
  std::visit(fill, values);
}

void Dataset::grow(std::size_t added) {
  rows_ += added;
  check_(H5Dset_extent(handle_, &rows_));
}

void Dataset::append(const ColumnValues& values, Tasks& tasks) {
  const auto add = [&]<class Value>(const std::vector<Value>& rows) {
    if (rows.empty()) return;
    grow(rows.size());
    if constexpr (std::is_same_v<Value, std::string>) {
      text_crc_ = crc32_of(rows, text_crc_.value_or(0));
      std::vector<const char*> texts(rows.size());
      std::ranges::transform(rows, texts.begin(), [](const Value& text) { return text.c_str(); });
      const Selection added(handle_, rows_ - rows.size(), rows.size());
      check_(H5Dwrite(handle_, type_of<Value>(), added.in_memory, added.in_file, H5P_DEFAULT,
                      static_cast<const void*>(texts.data())));
    } else {
      pack_full_chunks(std::as_bytes(std::span(rows)), tasks);
    }
  };
  std::visit(add, values);
}

void Dataset::end(Tasks& tasks) {
  if (const std::int64_t crc = text_crc_.value_or(0); text_crc_)
    set_attribute(check_, handle_, "crc32", H5T_NATIVE_INT64, &crc);
  if (unwritten_.empty()) return;
  unwritten_.resize(chunk_rows_ * width_);
  pack_full_chunks({}, tasks);
}

void Dataset::pack_full_chunks(std::span<const std::byte> added, Tasks& tasks) {
  const std::size_t size = chunk_rows_ * width_;
  const auto take = [&](std::size_t most) {
    const auto taken = added.first(std::min(most, added.size()));
    added = added.subspan(taken.size());
    return taken;
  };
  const auto lacking = take(size - unwritten_.size());
  unwritten_.insert(unwritten_.end(), lacking.begin(), lacking.end());
  if (unwritten_.size() < size) return;
  filled_.swap(unwritten_);
  packed_.resize(1 + added.size() / size);
  const std::byte* before = nullptr;
  for (std::size_t chunk = 0; chunk < packed_.size(); ++chunk) {
    const std::span<const std::byte> values = chunk == 0 ? filled_ : take(size);
    // Many columns stand still for long. A chunk like the one before is left empty.
    if (before == nullptr || std::memcmp(values.data(), before, size) != 0)
      tasks.emplace_back([this, chunk, values] { packed_[chunk] = pack_chunk(values, width_); });
    before = values.data();
  }
  unwritten_.assign(added.begin(), added.end());
}

void Dataset::write_packed() {
  std::span<const std::byte> chunk;
  for (const std::vector<std::byte>& packed : packed_) {
    if (!packed.empty()) chunk = packed;
    check_(H5Dwrite_chunk(handle_, H5P_DEFAULT, 0, &rows_written_, chunk.size(), chunk.data()));
    rows_written_ += chunk_rows_;
  }
  packed_.clear();
}

}  // namespace crosstalk::hdf5
