# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Keeps the umask of whoever runs `cpack` out of the package.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}
  COMMAND_ERROR_IS_FATAL ANY)
