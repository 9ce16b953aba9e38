// Leaves open one object of the kind that its argument names, to show that the checks see it.

#include <string_view>

#include <hdf5.h>
#include <petscvec.h>

#include "divfree/base/session.hpp"

int main(int argc, char** argv) {
  const divfree::Session session;
  const std::string_view kind = argc > 1 ? argv[1] : "";
  static Vec vector = nullptr;
  if (kind == "vector") VecCreate(PETSC_COMM_WORLD, &vector);
  if (kind == "space") H5Screate(H5S_SCALAR);
  if (kind == "properties") H5Pcreate(H5P_DATASET_CREATE);
  if (kind == "type") H5Tcopy(H5T_NATIVE_INT);
  const hid_t file = H5Fcreate("leak.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  if (kind == "group") H5Gopen2(file, "/", H5P_DEFAULT);
  if (kind != "file") H5Fclose(file);
}
