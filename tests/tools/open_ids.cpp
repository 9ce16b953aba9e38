// Preloaded into a program, lists the HDF5 identifiers that are still open when it ends PETSc.

#include <cstdio>

#include <dlfcn.h>
#include <hdf5.h>

namespace {

void report(hid_t id) {
  std::printf("The HDF5 identifier %lld of kind %d was never freed\n", static_cast<long long>(id),
              static_cast<int>(H5Iget_type(id)));
}

/// HDF5 does not list these kinds, but numbers each in turn, below a prefix for the kind.
void report_those_before(hid_t newest) {
  constexpr hid_t number_mask = (hid_t{1} << 48) - 1;
  for (hid_t id = newest & ~number_mask; id < newest; ++id) {
    if (H5Iis_valid(id) > 0) report(id);
  }
  H5Idec_ref(newest);
}

}  // namespace

/// LeakSanitizer can tell Open MPI's leaks from the program's only while its components are loaded.
extern "C" int dlclose(void* /*library*/) noexcept { return 0; }

extern "C" int PetscFinalize() {
  constexpr std::size_t most = 16;
  hid_t ids[most];
  const ssize_t count = H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_ALL, most, ids);
  for (ssize_t k = 0; k < count; ++k) report(ids[k]);
  report_those_before(H5Screate(H5S_SCALAR));
  report_those_before(H5Pcreate(H5P_LINK_ACCESS));
  return reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "PetscFinalize"))();
}
