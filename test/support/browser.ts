/** Headless Chromium for tests, with WebGPU and WebGL on its software driver. */
import { chromium, type Browser } from "playwright-core";
import { chromiumPath } from "./chromium-path.js";
import { describeUnless } from "./requirement.js";

const browserLacking = chromiumPath ? undefined : "Chromium is not on the PATH; install it, or set CHROMIUM_PATH";

/** `describe` for a suite that needs Chromium. */
export const describeInBrowser = (name: string, suite: () => void): void => describeUnless(browserLacking, name, suite);

const OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

/** The caller closes it. Pages have `navigator.gpu` only when they come from 127.0.0.1, as those of `serve` do. */
export const launchBrowser = (): Promise<Browser> =>
  chromium.launch({ executablePath: chromiumPath, args: ["--enable-unsafe-webgpu", ...OFFLINE] });
