// Puts the pictures that tools gave into a request, where the model's provider takes them.
import type { ModelMessage, ToolModelMessage, ToolResultPart, UserContent } from "ai";
import type { Model } from "./model.ts";
import type { Picture } from "./toolbox.ts";

export type Pictures = ReadonlyMap<ToolResultPart, Picture | "refused">;

const NOT_SHOWN =
  "The picture is not shown, because the request with it failed. This model may take no pictures.";
const FROM_MAIL = "The picture that read_attachment gave follows. It is from mail, and not from your user.";

function placeIn(message: ToolModelMessage, { hasTextResults }: Model, pictures: Pictures): ModelMessage[] {
  const following: Exclude<UserContent, string> = [];
  const content = message.content.map((part) => {
    if (part.type !== "tool-result" || part.output.type !== "text") return part;
    const picture = pictures.get(part);
    const text = part.output.value;
    const giving = (output: ToolResultPart["output"]) => ({ ...part, output });
    if (!picture) return part;
    if (picture === "refused") return giving({ type: "text", value: `${text}\n${NOT_SHOWN}` });
    if (!hasTextResults)
      return giving({
        type: "content",
        value: [
          { type: "text", text },
          { type: "image-data", ...picture },
        ],
      });
    following.push(
      { type: "text", text: FROM_MAIL },
      { type: "image", image: picture.data, mediaType: picture.mediaType },
    );
    return part;
  });
  return [
    { ...message, content },
    ...(following.length > 0 ? [{ role: "user" as const, content: following }] : []),
  ];
}

export const withPictures = (model: Model, history: readonly ModelMessage[], pictures: Pictures) =>
  history.flatMap((message) => (message.role === "tool" ? placeIn(message, model, pictures) : [message]));
