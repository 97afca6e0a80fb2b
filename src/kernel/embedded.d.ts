/** Returns the kernel in base64, which the build embeds. */
export default function getKernelBase64(): string
