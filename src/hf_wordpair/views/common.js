// What both pages use.

const shorten = (text, limit) => text.replace(new RegExp(`^(.{${limit}}).{2,}$`, "su"), "$1…");
