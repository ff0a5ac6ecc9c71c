// Packs files into a tar archive, in the ustar format of POSIX.1-1988.

const BLOCK = 512;

function header(name: string, size: number): Uint8Array {
  const block = new Uint8Array(BLOCK);
  const put = (at: number, field: string): void => {
    block.set(new TextEncoder().encode(field), at);
  };
  const octal = (value: number, digits: number): string => value.toString(8).padStart(digits, "0");
  const slash = name.lastIndexOf("/");
  put(0, name.slice(slash + 1));
  put(100, octal(0o644, 7));
  put(124, octal(size, 11));
  put(136, octal(Math.floor(Date.now() / 1000), 11));
  put(148, " ".repeat(8)); // The checksum counts itself as spaces.
  put(156, "0");
  put(257, "ustar\u000000");
  put(345, name.slice(0, Math.max(0, slash)));
  put(
    148,
    `${octal(
      block.reduce((sum, byte) => sum + byte, 0),
      6,
    )}\0`,
  );
  return block;
}

/** The last part of a name has room for 100 bytes. */
export const fitsInTar = (name: string): boolean =>
  new TextEncoder().encode(name.slice(name.lastIndexOf("/") + 1)).length <= 100;

export function tarOf(files: { name: string; content: Uint8Array }[]): Blob {
  const blocks = files.flatMap(({ name, content }) => [
    header(name, content.length),
    content,
    new Uint8Array((BLOCK - (content.length % BLOCK)) % BLOCK),
  ]);
  return new Blob([...blocks, new Uint8Array(2 * BLOCK)] as BlobPart[]);
}
