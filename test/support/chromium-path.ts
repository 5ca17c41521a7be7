/** Where Chromium is, and with it the software Vulkan driver that it ships. */
import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** The browser that CHROMIUM_PATH names, or the first on the PATH. */
export const chromiumPath: string | undefined = [
  ...(process.env.CHROMIUM_PATH ? [process.env.CHROMIUM_PATH] : []),
  ...(process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name))),
].find((path) => existsSync(path));

/** The manifest of SwiftShader, for VK_ICD_FILENAMES. */
export const swiftShaderPath: string | undefined = [
  ...(chromiumPath ? [dirname(realpathSync(chromiumPath))] : []),
  "/usr/lib/chromium",
  "/usr/lib/chromium-browser",
  "/opt/google/chrome",
]
  .map((folder) => join(folder, "vk_swiftshader_icd.json"))
  .find((path) => existsSync(path));
