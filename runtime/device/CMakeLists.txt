forge_add_library(ForgeDevice LINKS ForgeHip ForgePasses ForgeSim)
